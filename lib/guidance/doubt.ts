// Lazy guidance: whether the main route's own answer is doubtful enough to pay for the shuffled routes.
import type { Point } from '../image/geometry.js';
import { DIGITS } from './state-machine.js';
import type { Answer } from './types.js';

/** Pixels. Half the height of ScreenSpot-Pro's median target. */
const HARMLESS_SHIFT = 12;
/** The share of a step's probability that may lie on tokens which would shift the click by more. */
const HARMLESS_SHARE = 0.05;

/** How far `rival` would move the number from where `token` put it, given the digits that followed. */
function shift(token: string, rival: string, digitsAfter: number): number {
  if (token === rival || token === ' ' || rival === ' ') return 0;
  if (!DIGITS.includes(token) || !DIGITS.includes(rival)) return Infinity; // a number of another length
  return Math.abs(Number(token) - Number(rival)) * 10 ** digitsAfter;
}

/** `scale` is the image's pixels to one unit of the answer. */
export function inDoubt(answer: Answer, scale: Point): boolean {
  return answer.steps.some(({ text, token, candidates }) => {
    const pixels = text.includes(',') ? scale.y : scale.x;
    const digitsAfter = answer.text.slice(text.length + 1).search(/\D/);
    let [far, all] = [0, 0];
    for (const { token: rival, logProbs } of candidates) {
      const probability = Math.exp(logProbs[0] as number);
      all += probability;
      if (shift(token, rival, digitsAfter) * pixels > HARMLESS_SHIFT) far += probability;
    }
    return far >= HARMLESS_SHARE * all;
  });
}
