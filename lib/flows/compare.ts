// Where two frames differ, and the two kinds of difference that mean nothing: a text caret and a plain bar.
import {
  between,
  bottomOf,
  centreOf,
  grown,
  isInside,
  type Point,
  pixelAt,
  type Rectangle,
  rightOf,
  union,
} from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import { colourAt, contrast, paint } from '../image/colours.js';
import { type Frame, IGNORED_COLOUR } from '../image/frame.js';
import { type Pixels, rowOf } from '../image/pixels.js';

/** Of 255, in each channel. Of 4,480 edits of one character, 4 hid none and 8 hid three. */
const TOLERANCE = 4;
/** Pixels. Differences are grouped on a grid of such squares. */
export const CELL = 16;
/** More than the widest image has, so that a cell's index tells its column and row. */
const COLUMNS = 2 ** 13;
/** Pixels, for screens at scales from 1 to 3. Of the characters, only | is as thin. */
const CARET = { maxWidth: 3, minHeight: 13, maxHeight: 64, minAspect: 10 };
const MIN_BAR_WIDTH = 16;

/** The box around the differences in each cell that has any, by the cell's index. */
export type Differences = Map<number, Rectangle>;

function cellAt(x: number, y: number): number {
  return Math.floor(y / CELL) * COLUMNS + Math.floor(x / CELL);
}

/** The indices of the cells that `box` reaches into. */
export function* cellsOf(box: Rectangle): Generator<number> {
  for (let y = box.y - (box.y % CELL); y < bottomOf(box); y += CELL) {
    for (let x = box.x - (box.x % CELL); x < rightOf(box); x += CELL) yield cellAt(x, y);
  }
}

function addRow(differences: Differences, before: Uint8Array, after: Uint8Array, y: number): void {
  const differs = (i: number): boolean => Math.abs((before[i] as number) - (after[i] as number)) > TOLERANCE;
  for (let first = 0; first < before.length; first++) {
    if (!differs(first)) continue;
    const left = Math.floor(first / 3);
    const cellEnd = Math.min(before.length, 3 * (left - (left % CELL) + CELL));
    let last = cellEnd - 1;
    while (!differs(last)) last--;
    const cell = cellAt(left, y);
    const span = between(left, y, Math.floor(last / 3) + 1, y + 1);
    differences.set(cell, union(differences.get(cell) ?? span, span));
    first = cellEnd - 1;
  }
}

export function haveOneSize({ whole: a }: Frame, { whole: b }: Frame): boolean {
  return a.width === b.width && a.height === b.height;
}

/** The frames have one size. */
export async function differencesBetween(before: Frame, after: Frame): Promise<Differences> {
  const differences: Differences = new Map();
  await inSlices(before.whole.height, (y) => {
    const old = rowOf(before.pixels, y);
    const now = rowOf(after.pixels, y);
    if (Buffer.compare(old, now) !== 0) addRow(differences, old, now, y);
  });
  return differences;
}

/** Gives a box around each group of cells that touch. */
export function groupsOf(differences: Differences): Rectangle[] {
  const ungrouped = new Set(differences.keys());
  const groups: Rectangle[] = [];
  for (const start of ungrouped) {
    ungrouped.delete(start);
    let box = differences.get(start) as Rectangle;
    const reached = [start];
    for (const cell of reached) {
      box = union(box, differences.get(cell) as Rectangle);
      for (let row = cell - COLUMNS; row <= cell + COLUMNS; row += COLUMNS) {
        for (let next = row - 1; next <= row + 1; next++) if (ungrouped.delete(next)) reached.push(next);
      }
    }
    groups.push(box);
  }
  return groups;
}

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
function isOnOneSurface({ pixels }: Frame, point: Point, box: Rectangle): boolean {
  const around = grown(box, 1);
  const nearest = {
    x: Math.min(Math.max(point.x, around.x), rightOf(around) - 1),
    y: Math.min(Math.max(point.y, around.y), bottomOf(around) - 1),
  };
  const inFrame = { x: Math.min(point.x, pixels.width - 1), y: Math.min(point.y, pixels.height - 1) };
  return isOneColour(pixels, union(pixelAt(inFrame), pixelAt(nearest)));
}

/** Whether the differences in `box` are a progress bar that has grown or shrunk, away from `point`. */
export function isPlainBar(before: Frame, after: Frame, box: Rectangle, point: Point): boolean {
  if (box.width < MIN_BAR_WIDTH || isInside(point, grown(box, 1))) return false;
  const { x, y } = pixelAt(centreOf(box));
  if (isAlike(colourAt(before.pixels, x, y), colourAt(after.pixels, x, y))) return false;
  // A bar's ends may be rounded.
  const end = Math.floor(Math.min(box.height, box.width / 4));
  for (let top = box.y; top < bottomOf(box); top++) {
    const row = between(box.x + end, top, rightOf(box) - end, top + 1);
    if (!isOneColour(before.pixels, row) || !isOneColour(after.pixels, row)) return false;
  }
  return !isOnOneSurface(before, point, box);
}

/** The rule of replay: gives no boxes if the frames are the same, which allows for one caret. */
export async function changesBetween(before: Frame, after: Frame): Promise<Rectangle[]> {
  const groups = groupsOf(await differencesBetween(before, after));
  return groups.length > 0 && isCaret(before, after, groups.reduce(union)) ? [] : groups;
}

/** Whether all that is not ignored has one colour, as while a page loads. */
export async function isBlank({ pixels, ignored }: Frame): Promise<boolean> {
  const { width, height } = pixels;
  const expected = { data: new Uint8Array(3 * width), width, height: 1, stride: 3 * width };
  let colour: number | undefined;
  let isSoFar = true;
  await inSlices(height, (y) => {
    if (!isSoFar) return;
    const painted = ignored.filter((box) => y >= box.y && y < bottomOf(box)).sort((a, b) => a.x - b.x);
    const firstShown = painted.reduce((x, box) => (box.x <= x ? Math.max(x, rightOf(box)) : x), 0);
    if (firstShown >= width) return;
    colour ??= colourAt(pixels, firstShown, y);
    paint(expected, { x: 0, y: 0, width, height: 1 }, colour);
    for (const box of painted) paint(expected, { ...box, y: 0 }, IGNORED_COLOUR);
    isSoFar = Buffer.compare(rowOf(pixels, y), expected.data) === 0;
  });
  return isSoFar;
}
