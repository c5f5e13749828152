// A point for every target, whether it is there or not.
import { show, VpsgError } from '../base/errors.js';
import type { Answer } from '../guidance/algorithm.js';
import { confidenceOf } from '../guidance/doubt.js';
import type { Call } from './call.js';
import { findEach } from './find.js';
import type { Found } from './location.js';
import { descriptionOf, Look, type SearchTarget } from './look.js';
import { follow, type Lead } from './passes.js';
import { sharesOrNot } from './presence.js';
import { stripsOf } from './strips.js';

/** Where no strip owns up to the target, the one that comes nearest to it answers, with that much confidence. */
async function bestGuess(call: Call, target: SearchTarget): Promise<Found> {
  let best = { rank: -1 } as Lead & { rank: number };
  const strips = stripsOf(call);
  for (const strip of strips) {
    const look = await Look.at(call, strip);
    const [share] = await sharesOrNot(look, [target]);
    if (share !== undefined && share <= best.rank) continue;
    const [answer] = (await look.answers([target], 0)) as [Answer];
    const rank = share ?? confidenceOf(answer, look, 0) / strips.length;
    if (rank > best.rank) best = { look: look.guidedFor(target), answer, share, rank };
  }
  const { found } = await follow(best);
  return { ...found, confidence: found.confidence * (best.share ?? 1 / strips.length) };
}

/** A model points somewhere in every strip, so it has to be asked which one holds the target. */
async function locateInStrips(call: Call, targets: SearchTarget[]): Promise<Found[]> {
  // The only other answer is a guess, so no tile is spared.
  const found = await findEach(call, targets, { exhaustive: true }).catch((error: unknown) => {
    if (error instanceof VpsgError && error.code === 'UNDECIDED') return [];
    throw error;
  });
  const locations: Found[] = [];
  for (const [i, target] of targets.entries()) locations.push(found[i] ?? (await bestGuess(call, target)));
  return locations;
}

/** The first pass takes all the targets together. Further ones are each target's own. */
async function locateInOneView(call: Call, targets: SearchTarget[]): Promise<Found[]> {
  const look = await Look.at(call);
  const answers = await look.answers(targets, 0);
  // Only a closer look has use for the first one's share of yes.
  const shares = look.mayZoom ? await sharesOrNot(look, targets) : [];
  const locations: Found[] = [];
  for (const [i, target] of targets.entries()) {
    const { found } = await follow({ look: look.guidedFor(target), answer: answers[i] as Answer, share: shares[i] });
    locations.push(found);
  }
  return locations;
}

export async function locateEach(call: Call, targets: SearchTarget[]): Promise<Found[]> {
  const locations = await (stripsOf(call).length > 1 ? locateInStrips : locateInOneView)(call, targets);
  const ignored = targets.find((_, i) => call.frame.isIgnored(locations[i] as Found));
  if (ignored === undefined) return locations;
  // The nearest point outside would be a click on something else.
  throw new VpsgError(
    'NOT_FOUND',
    `Asked for ${show(descriptionOf(ignored))}, the model pointed at an area that is in \`ignore\`. The target may lie there.`,
  );
}

export async function prepare(call: Call): Promise<void> {
  const strips = stripsOf(call);
  for (const strip of strips) {
    const look = await Look.at(call, strip);
    // Which strip will need the shuffled routes depends on the target.
    await (strips.length > 1 ? look.with({ guidance: { ...call.settings.guidance, seeds: [] } }) : look).prepare();
  }
}
