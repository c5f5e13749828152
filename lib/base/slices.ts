import { setImmediate as nextTurn } from 'node:timers/promises';

/** A user interface can spare this long, and giving way so seldom costs nothing. */
const SLICE_MS = 8;

/** Calls `step` with 0 to `count - 1`, and lets the event loop run in between, so that timers and aborts are on time. */
export async function inSlices(count: number, step: (index: number) => void): Promise<void> {
  let began = performance.now();
  for (let index = 0; index < count; index++) {
    step(index);
    if (performance.now() - began < SLICE_MS) continue;
    await nextTurn();
    began = performance.now();
  }
  // Whatever follows begins a slice of its own.
  if (performance.now() - began > SLICE_MS / 2) await nextTurn();
}
