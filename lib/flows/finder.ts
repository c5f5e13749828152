// The model's part in a wait: what it is shown of a frame, given what it was shown before.
import { grown, intersection, pixelAt } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import type { Call } from '../search/call.js';
import { findInSmallChanges, findSmallTarget } from '../search/crops.js';
import { findEach } from '../search/find.js';
import type { Found } from '../search/location.js';
import { CELL, changesBetween, haveOneSize } from './compare.js';
import { agree, type Confirmation, NOTHING_FORGIVEN, paintOf, type Sighted } from './confirmation.js';

/** A frame, and what was found on it. */
export interface Sighting {
  frame: Frame;
  found: Found | null;
}

export type Finding = Sighting & Omit<Sighted, 'found'>;

export function plainFinding(frame: Frame, found: Found | null): Finding {
  return { frame, shown: frame, found, forgiven: NOTHING_FORGIVEN };
}

/** `find`. A target that showed only in a crop is then sought where it was, and wherever the frame has changed since. */
async function findAgain(call: Call, target: string, earlier: Sighting): Promise<Found | null> {
  const { frame } = call;
  const [found = null] = await findEach(call, [target]);
  if (found || !earlier.found?.inCrop) return found;
  if (!haveOneSize(earlier.frame, frame)) return findSmallTarget(call, target, [frame.whole]);
  const place = intersection(grown(pixelAt(earlier.found), CELL), frame.whole);
  return findSmallTarget(call, target, [place, ...(await changesBetween(earlier.frame, frame))]);
}

/** Also finds a target that has newly appeared, and is too small for `find`. */
async function findNewOrAgain(call: Call, target: string, earlier: Sighting): Promise<Found | null> {
  const found = await findAgain(call, target, earlier);
  if (found || earlier.found?.inCrop || !haveOneSize(earlier.frame, call.frame)) return found;
  return findInSmallChanges(call, target, await changesBetween(earlier.frame, call.frame));
}

/** Looks for a target that should appear. After a point that was not confirmed, it first does without what kept changing. */
export async function findAppearing(
  call: Call,
  target: string,
  earlier: Sighting,
  unconfirmed?: Confirmation,
): Promise<Finding> {
  const { frame } = call;
  const forgiven =
    unconfirmed && haveOneSize(earlier.frame, frame) ? await unconfirmed.areasToForgive() : NOTHING_FORGIVEN;
  const paint = paintOf(forgiven);
  if (unconfirmed && paint.length + forgiven.pulsing.length > 0) {
    const shown = await frame.without(paint);
    const found = await findNewOrAgain({ ...call, frame: shown }, target, earlier);
    // Any other answer may be the work of the paint, so it is not taken.
    if (found && agree(found, unconfirmed.found)) return { frame, shown, found, forgiven };
  }
  return plainFinding(frame, await findNewOrAgain(call, target, earlier));
}

/** Looks for a target that should go. Nothing is painted over, since what keeps changing may be the target. */
export async function findLeaving(call: Call, target: string, earlier: Sighting): Promise<Finding> {
  return plainFinding(call.frame, await findAgain(call, target, earlier));
}
