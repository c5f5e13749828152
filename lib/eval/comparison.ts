// Every variant's answer to one case. Their first pass is one encode, one prefill and one batch a step.

import { type Answer, defaultSampler, type Query } from '../guidance/algorithm.js';
import { numbersOf } from '../guidance/state-machine.js';
import { screenshotOf, Units } from '../image/units.js';
import { guidanceOf } from '../options/locate.js';
import type { Candidate, Sampler } from '../options/sampler.js';
import type { Call } from '../search/call.js';
import { confirm, findEach } from '../search/find.js';
import { locateEach, seenAtFirst } from '../search/locate.js';
import type { Found } from '../search/location.js';
import { Look } from '../search/look.js';
import { follow } from '../search/passes.js';
import { sharesIn } from '../search/presence.js';
import { stripsOf } from '../search/strips.js';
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

export async function compare(
  call: Call,
  target: string,
  { variants, threshold, shuffled }: Design,
): Promise<{ locations: (Found | null)[] } & Pick<Result, 'normal' | 'shuffled'>> {
  const queryOf = (given: unknown, sampler: Sampler): Query => ({ target, guidance: guidanceOf(given), sampler });
  const contenders = variants.map(({ guidance }) => ({ target, guidance, sampler: defaultSampler }));
  const probes = shuffled ? [queryOf(false, defaultSampler), queryOf(shuffled, shuffledAlone)] : [];

  const whole = await Look.at(call);
  const isOneView = stripsOf(call).length === 1;
  const [share] = isOneView ? await (threshold === null ? seenAtFirst : sharesIn)(whole, [target]) : [];
  const together = isOneView && (threshold === null || (share as number) >= threshold);
  const ofWhole = await whole.answers([...probes, ...(together ? contenders : [])], 0);

  const locations: (Found | null)[] = [];
  for (const [i, { guidance }] of variants.entries()) {
    const lead = { look: whole.with({ guidance }), answer: ofWhole[probes.length + i] as Answer, share };
    const shared = together && (threshold === null ? (await follow(lead)).found : await confirm(lead));
    // Strips and tiles are each variant's own search, on views that the cache has after the first.
    const search = threshold === null ? locateEach : findEach;
    locations.push(shared || ((await search(lead.look.call, [target]))[0] ?? null));
  }
  if (!shuffled) return { locations };
  const [normal, blind] = ofWhole as [Answer, Answer];
  return {
    locations,
    normal: await predictionOf(whole, normal),
    shuffled: await predictionOf(whole, blind),
  };
}
