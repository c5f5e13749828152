import { oneLine } from '../eval/table.js';
import type { CallProgress } from '../options/locate.js';
import type { PullOptions } from '../options/open.js';

const WIDTH = 24;
/** Milliseconds. A call that is over sooner leaves nothing in a log. */
const WORTH_LOGGING = 10_000;
const STAGES = { encode: 'encoding the image', prefill: 'reading it', answer: 'answering' };

function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 100) return `${seconds} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

let unfinished = false;

/** To stderr, on a line of its own even while a bar is showing. */
export function say(message: string): void {
  console.error(`${unfinished ? '\n' : ''}vpsg: ${oneLine(message)}`);
  unfinished = false;
}

/** A caller whose steps differ in length gives its own estimate. Otherwise the pace so far is taken to hold. */
export type ProgressBar = (done: number, total: number, millisecondsLeft?: number) => void;

/** One bar on stderr with the time left. In a log it is a line every half minute. */
export function progressBar(describe: (done: number, total: number) => string): ProgressBar {
  const { isTTY } = process.stderr;
  let first: { done: number; at: number } | undefined;
  let shown = { done: -1, at: -Infinity };
  return (done, total, millisecondsLeft) => {
    const at = performance.now();
    // What was there before this run says nothing of its pace.
    first ??= { done, at };
    if (done === shown.done || (done < total && at - shown.at < (isTTY ? 100 : 30_000))) return;
    // The first line has no estimate, so the second does not wait long.
    shown = { done, at: done > first.done ? at : at - 29_000 };
    const left = millisecondsLeft ?? ((at - first.at) * (total - done)) / (done - first.done);
    const estimate = done > first.done && done < total ? `, ${duration(left)} left` : '';
    const bar = '#'.repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, '.');
    const line = `[${bar}] ${describe(done, total)}${estimate}`;
    unfinished = isTTY && done < total;
    process.stderr.write(`${isTTY ? '\r\x1b[K' : ''}${line}${unfinished ? '' : '\n'}`);
  };
}

/** A call's pass and stage on stderr: on a terminal one line, which `end` wipes, and in a log a line for each. */
export function callProgress(): { show(progress: CallProgress): void; end(): void } {
  const [{ isTTY }, began] = [process.stderr, performance.now()];
  const rewrite = (line: string): void => {
    process.stderr.write(`\r\x1b[K${line}`);
    unfinished = line !== '';
  };
  return {
    show({ pass, stage, window: { width, height } }): void {
      const line = `pass ${pass + 1}, ${width}x${height}: ${STAGES[stage]}`;
      if (isTTY) rewrite(`vpsg: ${line}`);
      else if (performance.now() - began >= WORTH_LOGGING) say(line);
    },
    end: () => (isTTY ? rewrite('') : undefined),
  };
}

/** The library prints nothing, so the command does. */
export function reporters(): Required<Pick<PullOptions, 'onProgress' | 'onWarning'>> {
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0);
  const bar = progressBar((done, total) => `${megabytes(done)} of ${megabytes(total)} MB`);
  const said = new Set<string>();
  return {
    onProgress: ({ loaded, total }) => bar(loaded, total),
    onWarning: (message) => {
      if (!said.has(message)) say(message);
      said.add(message);
    },
  };
}
