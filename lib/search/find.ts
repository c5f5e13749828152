// A yes from a shrunken view is only a lead, and a no may only mean that the target is too small for it.
import { centreOf, distance } from '../base/geometry.js';
import type { Answer } from '../guidance/algorithm.js';
import { isHardlyShrunk } from '../image/scaling.js';
import type { Call } from './call.js';
import type { Found } from './location.js';
import { Look, type SearchTarget, type Tile } from './look.js';
import { type Followed, follow, type Lead } from './passes.js';
import { sharesIn, sharesOrNot } from './presence.js';
import { stripsOf } from './strips.js';

/** A point on what is ignored is no better than one that a closer look has disowned. */
function isLost({ found, look }: Followed): boolean {
  return found.passes.at(-1)?.lost === true || look.call.frame.isIgnored(found);
}

/**
 * Follows a yes. If a closer look then says no, either the yes or its point was wrong. The tiles of the window that said
 * yes settle which: they show all that it did, at nearly twice the scale.
 */
async function confirm(lead: Lead): Promise<Found | null> {
  const [{ target }, { threshold }] = [lead.answer, lead.look.call.settings];
  const first = await follow(lead, threshold);
  const { found, look } = first;
  if (!isLost(first)) return found;
  if (look.call.settings.zoom === 0) return null;
  const distanceTo = ({ window }: Tile): number => distance(centreOf(window), found);
  for (const next of look.tiles.toSorted((a, b) => distanceTo(a) - distanceTo(b))) {
    const tile = await look.atTile(next);
    const [share] = await sharesOrNot(tile, [target]);
    if (share === undefined || share < threshold) continue;
    const [answer] = (await tile.answers([target], found.passes.length)) as [Answer];
    const second = await follow({ look: tile, answer, share }, threshold, found.passes);
    if (!isLost(second)) return second.found;
  }
  return null;
}

/** Asks all of `looks` about the targets that have not been `found`, and follows each one's likeliest yes first. */
async function searchIn(looks: Look[], targets: SearchTarget[], found: Map<SearchTarget, Found>): Promise<void> {
  const open = targets.filter((target) => !found.has(target));
  const yeses: { look: Look; target: SearchTarget; share: number }[] = [];
  for (const look of looks) {
    for (const [i, share] of (await sharesIn(look, open)).entries()) {
      if (share >= look.call.settings.threshold) yeses.push({ look, target: open[i] as SearchTarget, share });
    }
  }
  // On one look all are answered in a batch.
  const [only] = looks.length === 1 ? looks : [];
  const answers = await only?.answers(
    yeses.map(({ target }) => target),
    0,
  );
  if (!only) yeses.sort((a, b) => b.share - a.share);
  for (const [i, { look, target, share }] of yeses.entries()) {
    if (found.has(target)) continue;
    const answer = answers?.[i] ?? ((await look.answers([target], 0))[0] as Answer);
    const location = await confirm({ look: look.guidedFor(target), answer, share });
    if (location) found.set(target, location);
  }
}

/** Tiles cost four times the look that they divide, which is too much for the little that it may have hidden. */
function isWorthTiles({ call: { settings, family, profile }, window }: Look): boolean {
  return settings.zoom !== 'auto' || !isHardlyShrunk(window, family.cell, profile.maxImageTokens);
}

interface Effort {
  /** Searches the tiles of a view that was hardly shrunk, too. */
  exhaustive?: boolean;
}

/** Searches first `looks`, and then their tiles. */
export async function findIn(looks: Look[], targets: SearchTarget[], effort: Effort = {}): Promise<(Found | null)[]> {
  const found = new Map<SearchTarget, Found>();
  await searchIn(looks, targets, found);
  const divided = looks.filter((look) => look.mayZoom && (effort.exhaustive || isWorthTiles(look)));
  for (const look of divided) {
    for (const tile of look.tiles) {
      if (found.size < targets.length) await searchIn([await look.atTile(tile)], targets, found);
    }
  }
  return targets.map((target) => found.get(target) ?? null);
}

export async function findEach(call: Call, targets: SearchTarget[], effort?: Effort): Promise<(Found | null)[]> {
  const strips: Look[] = [];
  for (const strip of stripsOf(call)) strips.push(await Look.at(call, strip));
  return findIn(strips, targets, effort);
}
