// What the times of a check's targets say: what each kind of look costs, and how long the rest will take.
import type { Timings } from '../base/stopwatch.js';
import type { Task, TaskTime } from '../eval/checkup.js';

/** In milliseconds. What was not measured is left out. */
export interface Times {
  load?: number;
  /** It also pays for whatever the device does only once, such as compiling its kernels. */
  firstLook?: Timings;
  newPage?: Timings;
  samePage?: Timings;
}

/** One of the clicks itself, so that its stages add up to its total. */
function median(clicks: Timings[]): Timings | undefined {
  return clicks.toSorted((a, b) => a.total - b.total)[Math.floor((clicks.length - 1) / 2)];
}

/** `done` has the times of the first tasks, in their order. */
export function lookTimes(tasks: Task[], done: TaskTime[]): Times {
  const laterClicks = (isFirstOfPage: boolean): Timings[] =>
    done.flatMap(({ click }, i) => (click && i > 0 && tasks[i]?.isFirstOfPage === isFirstOfPage ? [click] : []));
  return { firstLook: done[0]?.click, newPage: median(laterClicks(true)), samePage: median(laterClicks(false)) };
}

/** Returns undefined until the first task is done. */
export function millisecondsLeft(tasks: Task[], done: TaskTime[]): number | undefined {
  const { firstLook, newPage, samePage } = lookTimes(tasks, done);
  if (!firstLook) return undefined;
  const question = done.reduce((sum, time) => sum + time.question, 0) / done.length;
  const newPageClick = (newPage ?? firstLook).total;
  // Like a question, a click on a known page reads only the target's words. Then it has its answer to write.
  const samePageClick = samePage?.total ?? question + firstLook.answer;
  const costOf = ({ shape, isFirstOfPage }: Task): number => {
    if (shape.kind === 'absent') return question;
    return question + (isFirstOfPage ? newPageClick : samePageClick);
  };
  return tasks.slice(done.length).reduce((sum, task) => sum + costOf(task), 0);
}
