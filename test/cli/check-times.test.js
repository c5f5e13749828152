import assert from 'node:assert/strict';
import { lookTimes, millisecondsLeft } from '../../dist/cli/check-times.js';
import { tasksFor } from '../../dist/eval/checkup.js';

const click = (encode, prefill, answer) => ({ input: 0, encode, prefill, answer, total: encode + prefill + answer });

/** A model that takes 30 s for a page, 1 s for a target's words, and 2 s for its answer. */
function timeOf({ shape, isFirstOfPage }) {
  if (shape.kind === 'absent') return { question: 1000 };
  return { click: isFirstOfPage ? click(20_000, 11_000, 2000) : click(0, 1000, 2000), question: 1000 };
}

describe('the times of vpsg check', () => {
  let tasks;
  before(async () => {
    tasks = await tasksFor(false, false);
  });

  it('expects the right time from the first target on, though that one pays for its page', () => {
    const times = tasks.map(timeOf);
    // Two more pages of 30 s, 17 clicks of 3 s, and 23 questions of 1 s.
    assert.equal(millisecondsLeft(tasks, times.slice(0, 1)), 134_000);
    // After the first page, there are 12 clicks and 16 questions left.
    assert.equal(millisecondsLeft(tasks, times.slice(0, 8)), 112_000);
    assert.equal(millisecondsLeft(tasks, times), 0);
  });

  it('expects nothing before the first target', () => assert.equal(millisecondsLeft(tasks, []), undefined));

  it('keeps a cold first look apart from the later ones', () => {
    const cold = click(90_000, 11_000, 2000);
    const times = tasks.map(timeOf).with(0, { click: cold, question: 1000 });
    const expected = { firstLook: cold, newPage: click(20_000, 11_000, 2000), samePage: click(0, 1000, 2000) };
    assert.deepEqual(lookTimes(tasks, times), expected);
    // One more page, 11 clicks and 15 questions.
    assert.equal(millisecondsLeft(tasks, times.slice(0, 9)), 78_000);
  });
});
