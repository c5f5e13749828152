// Looks at parts of a frame at their own scale, for what is too small to show in a shrunken view.
import { bottomOf, centreOf, contains, type Rectangle, rightOf, type Size } from '../base/geometry.js';
import { isHardlyShrunk, viewOf } from '../image/scaling.js';
import type { Call } from './call.js';
import { findIn } from './find.js';
import type { Found } from './location.js';
import { Look } from './look.js';
import { closerBudgetOf } from './magnification.js';
import { sharesOrNot } from './presence.js';
import { windowAt } from './windows.js';

/** More crops than this cost as much as a look at the whole frame. */
const MAX_CROPS_FOR_WHOLE = 2;
/** Changes that need more crops than this are not small. */
const MAX_CROPS_FOR_CHANGES = 8;
/** Of a crop's side, that it shares with the next, so that a small target lies uncut in one of them. */
const OVERLAP = 0.2;

/** As much of a screen's shape as the budget of a closer look shows unscaled. */
function cropSize(call: Call): Size {
  const { cell } = call.family;
  const budget = closerBudgetOf(call.profile);
  const rows = Math.max(1, Math.floor(Math.sqrt((budget * 9) / 16)));
  return { width: cell * Math.floor(budget / rows), height: cell * rows };
}

function* piecesOf(box: Rectangle, size: Size): Generator<Rectangle> {
  const width = Math.ceil(size.width * (1 - OVERLAP));
  const height = Math.ceil(size.height * (1 - OVERLAP));
  for (let y = box.y; y < bottomOf(box); y += height) {
    for (let x = box.x; x < rightOf(box); x += width) {
      yield { x, y, width: Math.min(width, rightOf(box) - x), height: Math.min(height, bottomOf(box) - y) };
    }
  }
}

/** Gives windows that show all of `boxes`, or undefined if that takes more than `maxCount`. */
function cropsOver(call: Call, boxes: readonly Rectangle[], maxCount: number): Rectangle[] | undefined {
  const size = cropSize(call);
  const crops: Rectangle[] = [];
  for (const box of boxes) {
    for (const piece of piecesOf(box, size)) {
      if (crops.some((crop) => contains(crop, piece))) continue;
      if (crops.push(windowAt(centreOf(piece), size, call.frame.whole)) > maxCount) return undefined;
    }
  }
  return crops;
}

/** A crop that the frame's edges have cut short is enlarged to fill its budget. */
function lookAt(call: Call, crop: Rectangle): Promise<Look> {
  const size = cropSize(call);
  const isFull = crop.width === size.width && crop.height === size.height;
  const budget = closerBudgetOf(call.profile);
  const view = isFull ? size : viewOf(crop, call.family.cell, budget, budget);
  return Look.at({ ...call, settings: { ...call.settings, zoom: 0 } }, crop, view);
}

/** Whether `boxes` are worth a look at the whole frame. They are if crops would be no cheaper than that look. */
export async function mayShow(call: Call, target: string, boxes: readonly Rectangle[]): Promise<boolean> {
  const crops = cropsOver(call, boxes, MAX_CROPS_FOR_WHOLE);
  if (!crops || isHardlyShrunk(call.frame.whole, call.family.cell, closerBudgetOf(call.profile))) return true;
  for (const crop of crops) {
    const [share = 1] = await sharesOrNot(await lookAt(call, crop), [target]);
    if (share >= call.settings.threshold) return true;
  }
  return false;
}

async function findInCrops(call: Call, target: string, crops: Rectangle[] = []): Promise<Found | null> {
  for (const crop of crops) {
    const [found] = await findIn([await lookAt(call, crop)], [target]);
    if (found) return { ...found, inCrop: true };
  }
  return null;
}

/** For a target that a look at the whole frame has missed. A crop lacks context, so it is tried only where it shows more. */
export async function findInSmallChanges(
  call: Call,
  target: string,
  changes: readonly Rectangle[],
): Promise<Found | null> {
  if (isHardlyShrunk(call.frame.whole, call.family.cell, call.profile.maxImageTokens)) return null;
  const size = cropSize(call);
  const small = changes.filter(({ width, height }) => width <= size.width / 2 && height <= size.height / 2);
  return findInCrops(call, target, cropsOver(call, small, MAX_CROPS_FOR_CHANGES));
}

/** For a target that is known to show only in a crop. It searches all of `boxes`, in their order. */
export function findSmallTarget(call: Call, target: string, boxes: readonly Rectangle[]): Promise<Found | null> {
  return findInCrops(call, target, cropsOver(call, boxes, Infinity));
}
