// Every variant's answer to one case, from one search of the kind that a user's call makes.

import { type Answer, defaultSampler, type Query } from '../guidance/algorithm.js';
import { numbersOf } from '../guidance/state-machine.js';
import { screenshotOf, Units } from '../image/units.js';
import { guidanceOf } from '../options/locate.js';
import type { Candidate, Sampler } from '../options/sampler.js';
import type { Call } from '../search/call.js';
import { findEach } from '../search/find.js';
import { locateEach } from '../search/locate.js';
import type { Found } from '../search/location.js';
import { Look } from '../search/look.js';
import { follow } from '../search/passes.js';
import type { Prediction, Result } from './results.js';
import type { Design } from './settings.js';

/** The greedy answer of the one shuffled route. */
const shuffledAlone: Sampler = ({ candidates }) => {
  const own = ({ logProbs }: Candidate): number => logProbs[1] as number;
  return candidates.reduce((leader, next) => (own(next) > own(leader) ? next : leader));
};

async function predictionOf(look: Look, answer: Answer): Promise<Prediction> {
  const { found } = await follow({ look: look.with({ zoom: 0 }), answer });
  return {
    ...new Units(screenshotOf(look.call.frame.pixels)).pointOf(found),
    numbers: numbersOf(answer.text, answer.form),
  };
}

type Predictions = Pick<Result, 'normal' | 'shuffled'>;

/** What the main route and one shuffled route each say alone, in one pass over the whole image. */
async function predictionsOf(call: Call, target: string, shuffled: Design['shuffled']): Promise<Predictions> {
  if (!shuffled) return {};
  const look = await Look.at(call);
  const queries: Query[] = [
    { target, guidance: guidanceOf(false), sampler: defaultSampler },
    { target, guidance: guidanceOf(shuffled), sampler: shuffledAlone },
  ];
  const [normal, blind] = (await look.answers(queries, 0)) as [Answer, Answer];
  return { normal: await predictionOf(look, normal), shuffled: await predictionOf(look, blind) };
}

export async function compare(
  call: Call,
  target: string,
  { variants, threshold, shuffled }: Design,
): Promise<{ locations: (Found | null)[] } & Predictions> {
  // These come first, since closer looks may push the whole image out of the cache.
  const predictions = await predictionsOf(call, target, shuffled);
  const targets = variants.map(({ guidance }) => ({ target, guidance }));
  const search = threshold === null ? locateEach : findEach;
  return { locations: await search(call, targets), ...predictions };
}
