import assert from 'node:assert/strict';
import { longestAnswer, pointOf, stateAfter } from '../../dist/guidance/state-machine.js';
import { fc } from '../support/property.js';

const RANGE = { width: 1288, height: 728 };
const DIGITS = '0123456789';

describe('the state machine', () => {
  for (const [text, allowed, digits] of [
    ['', DIGITS, 0],
    ['0', ',', 1],
    ['12', `${DIGITS},`, 2],
    ['1234', ',', 4],
    ['12,', `${DIGITS} `, 0],
    ['12, ', DIGITS, 0],
    ['12,7', `${DIGITS}]`, 1],
    ['12, 0', ']', 1],
    ['12, 700', ']', 3],
    ['12, 700]', '', 0],
  ]) {
    it(`allows '${allowed}' after '${text}'`, () => {
      assert.deepEqual(stateAfter(text, RANGE, ']'), { allowed: [...allowed], digits });
    });
  }

  it('clamps a number past the range', () => {
    assert.deepEqual(pointOf('9999, 729]', RANGE), { x: 1288, y: 728 });
  });

  it('ends every walk in a well-formed answer', () => {
    const side = fc.integer({ min: 28, max: 120_000 });
    const walk = fc.infiniteStream(fc.nat());
    fc.assert(
      fc.property(side, side, fc.constantFrom(']', ')'), walk, (width, height, closer, choices) => {
        let text = '';
        while (!text.endsWith(closer)) {
          const { allowed } = stateAfter(text, { width, height }, closer);
          text += allowed[choices.next().value % allowed.length];
        }
        const [, x, y] = /^(0|[1-9]\d*), ?(0|[1-9]\d*)[\])]$/.exec(text);
        assert.ok(x.length <= String(width).length && y.length <= String(height).length);
        assert.ok(text.length <= longestAnswer({ width, height }));
      }),
    );
  });
});
