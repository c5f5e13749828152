import { DIGITS } from './state-machine.js';
import type { Candidate, Guidance, Step } from './types.js';

/** Equation 4: the weight falls with each digit that the number already has, and so starts afresh at y. */
export function alphaAfter(digits: number, { alpha, decay }: Guidance): number {
  return alpha * decay ** digits;
}

/** Equation 3: the mean of log-probabilities, which is the geometric mean of the shuffled routes. */
export function reference(shuffled: number[]): number {
  return shuffled.reduce((sum, logProb) => sum + logProb, 0) / Math.max(1, shuffled.length);
}

function main({ logProbs }: Candidate): number {
  return logProbs[0] ?? -Infinity;
}

/** Equation 2: a digit loses what the position-blind routes would have said anyway. */
export function score(candidate: Candidate, alpha: number): number {
  const weight = DIGITS.includes(candidate.token) ? alpha : 0;
  return main(candidate) - weight * reference(candidate.logProbs.slice(1));
}

/** The first of the highest. */
function best(candidates: Candidate[], value: (candidate: Candidate) => number): Candidate {
  return candidates.reduce((leader, next) => (value(next) > value(leader) ? next : leader));
}

/** What the main route alone would choose. */
export function favourite(candidates: Candidate[]): Candidate {
  return best(candidates, main);
}

/**
 * VPSG's choice: the highest guided score among the plausible candidates.
 *
 * @example
 * const sampler = (step) => { console.log(step.text); return defaultSampler(step); };
 */
export function defaultSampler({ candidates, alpha, plausibility = 0 }: Step): Candidate {
  const floor = main(favourite(candidates)) + Math.log(plausibility);
  const plausible = candidates.filter((candidate) => main(candidate) >= floor);
  return best(plausible, (candidate) => score(candidate, alpha));
}
