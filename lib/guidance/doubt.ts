// How much of the main route's probability lies on other clicks. Lazy guidance and confidence both go by it.
import type { Point, Size } from '../base/geometry.js';
import type { Candidate, Step } from '../options/sampler.js';
import type { Answer } from './algorithm.js';
import { DIGITS, isPastRange, stateAfter } from './state-machine.js';

/** Pixels. Half the height of ScreenSpot-Pro's median target. */
const HARMLESS_SHIFT = 12;
/** The share of a step's probability that may lie on tokens which would shift the click by more. */
const HARMLESS_SHARE = 0.05;
/** Pixels. On published traces, about half the points that move this far between passes end up wrong. */
const HALVING_MOVE = 50;
/** Of a step's probability. The digits after so unlikely a first one say nothing of how long its rivals would be. */
const UNLIKELY = 0.01;
/** Of a step's probability. The model all but rules out a token that has less. */
const MIN_PLAUSIBLE_SHARE = 0.01;
/** Which number a step is in does not depend on it. */
const ANY_RANGE = { width: 1, height: 1 };

/** How far `rival` would move the number from where `token` put it, given the digits that followed. */
function shift(token: string, rival: string, digitsAfter: number): number {
  if (token === rival) return 0;
  if (!DIGITS.includes(token) || !DIGITS.includes(rival)) return Infinity; // a number of another length
  return Math.abs(Number(token) - Number(rival)) * 10 ** digitsAfter;
}

/** Each step's share on tokens that would shift the click. `scale` is the image's pixels to one unit of the answer. */
function doubts(answer: Answer, scale: Point): number[] {
  return answer.steps.map(({ text, token, candidates }) => {
    const { form } = answer;
    const { axis, digits } = stateAfter(text, form, ANY_RANGE);
    // A box's centre moves half as far as its edge.
    const pixels = (scale[axis] * 2) / form.slots.length;
    const digitsAfter = answer.text.slice(text.length + 1).search(/\D/);
    if (token === ' ') return 0; // the space before y
    const top = Math.max(...candidates.map(({ logProbs }) => logProbs[0] as number));
    const shareOf = (counts: (rival: string) => boolean): number =>
      candidates.reduce(
        (sum, each) => sum + (counts(each.token) ? Math.exp((each.logProbs[0] as number) - top) : 0),
        0,
      );
    const [own, rivals] = [shareOf((rival) => rival === token), shareOf((rival) => rival !== token && rival !== ' ')];
    // A 0 ends its number, which another first digit would not. Nor does a likely space make up for either.
    if (digits === 0 && (token === '0' || own < UNLIKELY * rivals)) return 1 - own / shareOf(() => true);
    const isFar = (rival: string): boolean =>
      rival !== ' ' && shift(token, rival, digitsAfter) * pixels > HARMLESS_SHIFT;
    return shareOf(isFar) / shareOf(() => true);
  });
}

/**
 * The share of the whole probability that lay on tokens which the answer's form allows: at the first step, or on average
 * if that is less. One later step says little, since guidance may have led the model off its own track.
 */
export function shareOnForm({ steps }: Answer): number {
  const allowed = ({ candidates }: Step): number =>
    candidates.reduce((sum, { logProbs }) => sum + Math.exp(logProbs[0] as number), 0);
  const shares = steps.map(allowed);
  return Math.min(shares[0] as number, shares.reduce((sum, share) => sum + share) / shares.length);
}

/**
 * Is 1 unless guidance or a sampler chose a token that the main route rules out. The steps after such a token continue
 * a text that the model would not have written, so their certainty says nothing, however near the token's rivals lie.
 * `onForm` is the yardstick, so that a model which puts little on any answer is not marked down twice for that.
 */
function plausibilityOf({ steps }: Answer, onForm: number): number {
  let plausibility = 1;
  for (const { token, candidates } of steps) {
    const chosen = candidates.find((candidate) => candidate.token === token) as Candidate;
    const probability = Math.exp(chosen.logProbs[0] as number);
    const floor = MIN_PLAUSIBLE_SHARE * onForm;
    if (probability < floor) plausibility *= probability / floor;
  }
  return plausibility;
}

/** Whether the answer is worth the shuffled routes. */
export function inDoubt(answer: Answer, scale: Point): boolean {
  return doubts(answer, scale).some((share) => share >= HARMLESS_SHARE);
}

/**
 * The probability that no step shifts the click, less for each pixel that the last pass `moved` it, and less where
 * the model would rather have written something else than an answer, or than one of its tokens. A number past its range
 * is no place at all.
 */
export function confidenceOf(answer: Answer, { scale, range }: { scale: Point; range: Size }, moved: number): number {
  if (isPastRange(answer.text, answer.form, range)) return 0;
  const staying = doubts(answer, scale).reduce((sure, share) => sure * (1 - share), 1);
  const onForm = shareOnForm(answer);
  return (staying * plausibilityOf(answer, onForm) * Math.min(1, 2 * onForm)) / (1 + moved / HALVING_MOVE);
}
