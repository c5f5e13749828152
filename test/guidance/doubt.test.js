import assert from 'node:assert/strict';
import { inDoubt } from '../../dist/guidance/doubt.js';
import { pages, useTiny, withoutTimings } from '../support/tiny.js';
import { workOf } from '../support/work.js';

/** The answer `345, 678]`, where `rival` had `share` of the probability after `text`. */
function answer(text, rival, share) {
  const token = '345, 678]'[text.length];
  const candidates = [
    { token, logProbs: [Math.log(1 - share)] },
    { token: rival, logProbs: [Math.log(share)] },
  ];
  return { text: '345, 678]', steps: [{ text, token, candidates }] };
}

describe('doubt', () => {
  for (const [what, expected, given, scale = { x: 1, y: 1 }] of [
    ['a likely other hundred', true, answer('', '4', 0.1)],
    ['an unlikely other hundred', false, answer('', '4', 0.01)],
    ['the next ten', false, answer('3', '5', 0.4)],
    ['the next ten of a view that was halved', true, answer('3', '5', 0.4), { x: 2, y: 1 }],
    ['the next ten of y, where only x was halved', false, answer('345, 6', '8', 0.4), { x: 2, y: 1 }],
    ['a last digit', false, answer('34', '9', 0.4)],
    ['a shorter number', true, answer('34', ',', 0.1)],
  ]) {
    it(`${expected ? 'comes' : 'does not come'} from ${what}`, () => assert.equal(inDoubt(given, scale), expected));
  }
});

describe('lazy guidance', () => {
  const tiny = useTiny();

  it('gives the plain answer for one route, or the guided answer, and does each on some pages', async () => {
    const kinds = new Set();
    for (const { image, target } of pages) {
      const locate = async (guidance) => withoutTimings(await tiny().locate(image, target, { guidance, zoom: 0 }));
      const lazy = await locate({ lazy: true });
      const guided = lazy.steps[0].candidates[0].logProbs.length > 1;
      assert.deepEqual(lazy, await locate(guided));
      kinds.add(guided);
      if (guided) continue;
      const { routes } = await workOf(() => locate({ lazy: true, seeds: [77] }));
      assert.equal(routes, 0);
    }
    assert.equal(kinds.size, 2);
  });
});
