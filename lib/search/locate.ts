// A point for every target, whether it is there or not.
import { show, VpsgError } from '../base/errors.js';
import type { Answer } from '../guidance/algorithm.js';
import { confidenceOf } from '../guidance/doubt.js';
import type { Call } from './call.js';
import { findEach } from './find.js';
import type { Found } from './location.js';
import { Look } from './look.js';
import { follow, type Lead } from './passes.js';
import { sharesOrNot } from './presence.js';
import { stripsOf } from './strips.js';

/** The first look's share of yes for each target. Only a zoom has use for it. */
export async function seenAtFirst(look: Look, targets: string[]): Promise<(number | undefined)[]> {
  return look.mayZoom ? sharesOrNot(look, targets) : [];
}

/** Where no strip owns up to the target, the one that comes nearest to it answers, with that much confidence. */
async function bestGuess(call: Call, target: string): Promise<Found> {
  let best = { rank: -1 } as Lead & { rank: number };
  const strips = stripsOf(call);
  for (const strip of strips) {
    const look = await Look.at(call, strip);
    const [share] = await sharesOrNot(look, [target]);
    if (share !== undefined && share <= best.rank) continue;
    const [answer] = (await look.answers([target], 0)) as [Answer];
    const rank = share ?? confidenceOf(answer, look, 0) / strips.length;
    if (rank > best.rank) best = { look, answer, share, rank };
  }
  const { found } = await follow(best);
  return { ...found, confidence: found.confidence * (best.share ?? 1 / strips.length) };
}

/** A model points somewhere in every strip, so it has to be asked which one holds the target. */
async function locateInStrips(call: Call, targets: string[]): Promise<Found[]> {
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
async function locateInOneView(call: Call, targets: string[]): Promise<Found[]> {
  const look = await Look.at(call);
  const answers = await look.answers(targets, 0);
  const shares = await seenAtFirst(look, targets);
  const locations: Found[] = [];
  for (const [i, answer] of answers.entries()) {
    locations.push((await follow({ look, answer, share: shares[i] })).found);
  }
  return locations;
}

export async function locateEach(call: Call, targets: string[]): Promise<Found[]> {
  const locations = await (stripsOf(call).length > 1 ? locateInStrips : locateInOneView)(call, targets);
  const ignored = locations.findIndex((found) => call.frame.isIgnored(found));
  if (ignored < 0) return locations;
  // The nearest point outside would be a click on something else.
  throw new VpsgError(
    'NOT_FOUND',
    `Asked for ${show(targets[ignored])}, the model pointed at an area that is in \`ignore\`. The target may lie there.`,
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
