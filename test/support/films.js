// Captures for the waits, and a clock that a test moves on so that it need not sleep.
import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';

/** Gives each frame in turn, and then the last for ever. */
export function film(frames) {
  const capture = () => frames[Math.min(capture.count++, frames.length - 1)];
  capture.count = 0;
  return capture;
}

/**
 * For the tests of one `describe`, `performance.now` stands still unless the test moves it. `paced(capture)` makes each
 * capture take 250 ms, and `slowLooks(ms)` gives options with which each encode takes that long.
 */
export function useClock() {
  const clock = {
    now: 0,
    paced: (capture) => () => {
      clock.now += 250;
      return capture(clock.now);
    },
    slowLooks: (milliseconds) => ({
      onProgress: ({ stage }) => {
        if (stage === 'encode') clock.now += milliseconds;
      },
    }),
  };
  beforeEach(() => {
    clock.now = 0;
    performance.now = () => clock.now;
  });
  afterEach(() => delete performance.now);
  return clock;
}

export async function withNoModel(work) {
  let isCalled = false;
  const note = () => {
    isCalled = true;
  };
  subscribe('vpsg:engine-counts', note);
  const result = await work().finally(() => unsubscribe('vpsg:engine-counts', note));
  assert.equal(isCalled, false, 'the model was called');
  return result;
}
