// The model's part in a wait: what it is shown of a frame, given what it was shown before.
import { grown, intersection, pixelAt, type Rectangle } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import type { Call } from '../search/call.js';
import { findInSmallChanges, findSmallTarget } from '../search/crops.js';
import { findEach } from '../search/find.js';
import type { Found } from '../search/location.js';
import { CELL, changesBetween, haveOneSize } from './compare.js';
import { agree, type Confirmation, NONE_RESTLESS, type Restless } from './confirmation.js';

/** A frame, and what was found on it. */
export interface Sighting {
  frame: Frame;
  found: Found | null;
}

export interface Finding extends Sighting {
  /** `frame` has these painted over. */
  forgiven: Restless;
}

/** Where a target that showed only in a crop may be now: where it was, or wherever the frame has changed since. */
async function placesOf(earlier: Frame, found: Found, frame: Frame): Promise<Rectangle[]> {
  if (!haveOneSize(earlier, frame)) return [frame.whole];
  return [intersection(grown(pixelAt(found), CELL), frame.whole), ...(await changesBetween(earlier, frame))];
}

/** `find`, and then crops for a target that is too small for it. `earlier` is the last frame that was judged. */
async function findSince(call: Call, target: string, earlier: Sighting, seeksNew: boolean): Promise<Found | null> {
  const { frame } = call;
  const [found = null] = await findEach(call, [target]);
  if (found) return found;
  if (earlier.found?.inCrop) return findSmallTarget(call, target, await placesOf(earlier.frame, earlier.found, frame));
  if (!seeksNew || !haveOneSize(earlier.frame, frame)) return null;
  return findInSmallChanges(call, target, await changesBetween(earlier.frame, frame));
}

/** Looks for a target that should appear. After a point that was not confirmed, it first does without what kept changing. */
export async function findAppearing(
  call: Call,
  target: string,
  earlier: Sighting,
  unconfirmed: Confirmation | undefined,
): Promise<Finding> {
  const restless = unconfirmed?.restless ?? NONE_RESTLESS;
  if (unconfirmed && restless.painted.length + restless.pulsing.length > 0) {
    const frame = await call.frame.without(restless.painted);
    const found = await findSince({ ...call, frame }, target, earlier, true);
    // Any other answer may be the work of the paint, so it is not taken.
    if (found && agree(found, unconfirmed.found)) return { frame, found, forgiven: restless };
  }
  return { frame: call.frame, found: await findSince(call, target, earlier, true), forgiven: NONE_RESTLESS };
}

/** Looks for a target that should go. Nothing is painted over, since what keeps changing may be the target. */
export async function findLeaving(call: Call, target: string, earlier: Sighting): Promise<Finding> {
  return { frame: call.frame, found: await findSince(call, target, earlier, false), forgiven: NONE_RESTLESS };
}
