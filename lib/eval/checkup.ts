// Takes a model through the pages that ship in the package, in one pass, and notes what it wrote and how long it took.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { groupBy } from '../base/group-by.js';
import { Stopwatch, type Timings } from '../base/stopwatch.js';
import type { Runtime } from '../engine/runtime.js';
import type { Answer } from '../guidance/algorithm.js';
import { decode } from '../image/decode.js';
import { Frame } from '../image/frame.js';
import type { LocateSettings } from '../options/locate.js';
import { type Call, runCall } from '../search/call.js';
import { Look } from '../search/look.js';
import { shareOfYes } from '../search/presence.js';
import { readCases } from './annotations.js';
import type { Observation } from './diagnosis.js';
import { outlineOf, type Shape } from './shapes.js';

const PAGES = fileURLToPath(new URL('../../deps/pages', import.meta.url));
/** Of each type of target that is there. The first page then gives four for a real model, so one may be missed. */
const MAX_QUICK_TARGETS = 2;

/** One target to ask for. */
export interface Task {
  image: string;
  target: string;
  shape: Shape;
  /** The first target of a page pays for encoding and reading it, and the others find that in the cache. */
  isFirstOfPage: boolean;
}

export interface TaskTime {
  /** For a target that is there. */
  click?: Timings;
  /** Milliseconds for asking whether it is there. */
  question: number;
}

/** The tiny model is asked for buttons by their colour, and any other for text and icons. */
export async function tasksFor(isTiny: boolean, isQuick: boolean): Promise<Task[]> {
  const cases = (await readCases([join(PAGES, 'cases.jsonl')]))
    .filter(({ type }) => (type === 'colour') === isTiny)
    .map((each) => {
      if ('problem' in each) throw new TypeError(each.problem);
      return each;
    });
  const pages = [...groupBy(cases, ({ image }) => image).values()];
  return (isQuick ? pages.slice(0, 1) : pages).flatMap((page) => {
    const absent = page.filter(({ shape }) => shape.kind === 'absent');
    const present = page.filter(({ shape }) => shape.kind !== 'absent');
    const few = [...groupBy(present, ({ type }) => type).values()].flatMap((each) => each.slice(0, MAX_QUICK_TARGETS));
    // A page begins with a click, so that its first look is timed as a user's would be.
    return [...(isQuick ? few : present), ...absent].map(({ image, instruction, shape }, i) => ({
      image,
      target: instruction,
      shape,
      isFirstOfPage: i === 0,
    }));
  });
}

async function clickOf(look: Look, { target, shape }: Task): Promise<Observation['click']> {
  if (shape.kind === 'absent') return undefined;
  const [answer] = (await look.answers([target], 0)) as [Answer];
  const { range, view, window: size } = look;
  return { answer, range, view, size, outline: outlineOf(shape, size) };
}

export async function observe(
  runtime: Runtime,
  settings: LocateSettings,
  task: Task,
): Promise<{ observation: Observation; time: TaskTime }> {
  const { image, target } = task;
  const stopwatch = new Stopwatch();
  const frame = new Frame(await decode(join(PAGES, image)));
  const work = async (call: Call): ReturnType<typeof observe> => {
    const look = await Look.at(call);
    const click = await clickOf(look, task);
    const afterClick = { ...call.stopwatch.timings };
    const [share] = (await look.replies([target])).map(shareOfYes);
    const seen = share === undefined ? share : share >= settings.threshold;
    const question = call.stopwatch.timings.total - afterClick.total;
    return { observation: { target, seen, click }, time: { click: click && afterClick, question } };
  };
  return runCall(runtime, frame, settings, work, stopwatch);
}
