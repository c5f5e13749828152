// The differences between two frames that mean nothing: faint noise, a text caret, a plain bar, and a target's own pulse.
import {
  areaOf,
  between,
  bottomOf,
  centreOf,
  grown,
  isInside,
  nearestIn,
  type Point,
  pixelAt,
  type Rectangle,
  rightOf,
  union,
} from '../base/geometry.js';
import { colourAt, contrast } from '../image/colours.js';
import type { Frame } from '../image/frame.js';
import { type Pixels, rowOf } from '../image/pixels.js';

/** Of 255, in each channel. Of 4,480 edits of one character, 4 hid none and 8 hid three. */
export const TOLERANCE = 4;
/** Pixels, for screens at scales from 1 to 3. Of the characters, only | is as thin. */
const CARET = { maxWidth: 3, minHeight: 13, maxHeight: 64, minAspect: 10 };
const MIN_BAR_WIDTH = 16;
/** Pixels. What is taller is a panel. */
export const MAX_BAR_HEIGHT = 64;
/** In a row of a bar's rounded end: its own edge and that of its track. Text has more. */
const MAX_END_EDGES = 2;
/** Of 255, in the mean of each channel. A pulse comes back this near to any of its phases, and an empty place does not. */
const MAX_TINT_SHIFT = 20;

function isAlike(a: number, b: number): boolean {
  return contrast(a, b) <= TOLERANCE;
}

function isOneColour(pixels: Pixels, box: Rectangle): boolean {
  const colour = colourAt(pixels, box.x, box.y);
  for (let y = box.y; y < bottomOf(box); y++) {
    for (let x = box.x; x < rightOf(box); x++) if (!isAlike(colourAt(pixels, x, y), colour)) return false;
  }
  return true;
}

function showsCaret({ pixels }: Frame, box: Rectangle): boolean {
  for (let x = box.x; x < rightOf(box); x++) {
    // Scaling blurs a caret's two end pixels.
    const stroke = between(x, box.y + 1, x + 1, bottomOf(box) - 1);
    if (isOneColour(pixels, stroke) && !isAlike(colourAt(pixels, x, stroke.y), colourAt(pixels, x, box.y - 1))) {
      return true;
    }
  }
  return false;
}

/** Whether the differences in `box` are a text caret that has come or gone. */
export function isCaret(before: Frame, after: Frame, box: Rectangle): boolean {
  const { y, width, height } = box;
  const isThin = width <= CARET.maxWidth && height >= CARET.minAspect * width;
  const isLineHigh = height >= CARET.minHeight && height <= CARET.maxHeight;
  return isThin && isLineHigh && y > 0 && (showsCaret(before, box) || showsCaret(after, box));
}

/** Whether one colour runs from `point` to the edge of `box`, as it does to the edge of a plain button that slides. */
function isOnOneSurface({ pixels, whole }: Frame, point: Point, box: Rectangle): boolean {
  const start = pixelAt(nearestIn(whole, point));
  const end = pixelAt(nearestIn(grown(box, 1), point));
  return isOneColour(pixels, union(start, end));
}

/** Counts the places where the colour changes along a row. A blurred edge counts once. */
function edgesIn(pixels: Pixels, row: Rectangle): number {
  let edges = 0;
  let wasEdge = false;
  for (let x = row.x + 1; x < rightOf(row); x++) {
    const isEdge = !isAlike(colourAt(pixels, x, row.y), colourAt(pixels, x - 1, row.y));
    if (isEdge && !wasEdge) edges++;
    wasEdge = isEdge;
  }
  return edges;
}

function isRowOfBar(pixels: Pixels, row: Rectangle, end: number): boolean {
  const ends = [row.x, rightOf(row) - end].map((x) => ({ ...row, x, width: end }));
  return isOneColour(pixels, grown(row, -end, 0)) && ends.every((each) => edgesIn(pixels, each) <= MAX_END_EDGES);
}

/** Whether the differences in `box` are a progress bar that has grown or shrunk, away from `point`. */
export function isPlainBar(before: Frame, after: Frame, box: Rectangle, point: Point): boolean {
  if (box.width < MIN_BAR_WIDTH || box.height > MAX_BAR_HEIGHT || isInside(point, grown(box, 1))) return false;
  const { x, y } = pixelAt(centreOf(box));
  if (isAlike(colourAt(before.pixels, x, y), colourAt(after.pixels, x, y))) return false;
  // A bar's ends may be rounded.
  const end = Math.floor(Math.min(box.height, box.width / 4));
  for (let top = box.y; top < bottomOf(box); top++) {
    const row = { ...box, y: top, height: 1 };
    if (!isRowOfBar(before.pixels, row, end) || !isRowOfBar(after.pixels, row, end)) return false;
  }
  return !isOnOneSurface(before, point, box);
}

function meanOf({ pixels }: Frame, box: Rectangle, channel: number): number {
  let sum = 0;
  for (let y = box.y; y < bottomOf(box); y++) {
    const row = rowOf(pixels, y);
    for (let x = box.x; x < rightOf(box); x++) sum += row[3 * x + channel] as number;
  }
  return sum / areaOf(box);
}

export function hasSameTint(before: Frame, after: Frame, box: Rectangle): boolean {
  return [0, 1, 2].every(
    (channel) => Math.abs(meanOf(before, box, channel) - meanOf(after, box, channel)) <= MAX_TINT_SHIFT,
  );
}
