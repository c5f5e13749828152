// Where two frames differ.
import { between, bottomOf, type Rectangle, rightOf, union } from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import { colourAt, paint } from '../image/colours.js';
import { type Frame, IGNORED_COLOUR } from '../image/frame.js';
import { rowOf } from '../image/pixels.js';
import { isCaret, TOLERANCE } from './harmless.js';

/** Pixels. Differences are grouped on a grid of such squares. */
export const CELL = 16;
/** More than the widest image has, so that a cell's index tells its column and row. */
const COLUMNS = 2 ** 13;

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

/** Cells that touch, and the box around their differences. */
export interface Group {
  box: Rectangle;
  cells: Differences;
}

export async function groupsOf(differences: Differences): Promise<Group[]> {
  const groups: Group[] = [];
  const starts = differences.keys();
  const reached = new Set<number>();
  const pending: number[] = [];
  // Each step adds one cell to the last group, and begins another group once that has no neighbour left.
  await inSlices(differences.size, () => {
    while (pending.length === 0) {
      const start = starts.next().value as number;
      if (reached.has(start)) continue;
      reached.add(start);
      pending.push(start);
      groups.push({ box: differences.get(start) as Rectangle, cells: new Map() });
    }
    const group = groups.at(-1) as Group;
    const cell = pending.pop() as number;
    const box = differences.get(cell) as Rectangle;
    group.cells.set(cell, box);
    group.box = union(group.box, box);
    for (let row = cell - COLUMNS; row <= cell + COLUMNS; row += COLUMNS) {
      for (let next = row - 1; next <= row + 1; next++) {
        if (!differences.has(next) || reached.has(next)) continue;
        reached.add(next);
        pending.push(next);
      }
    }
  });
  return groups;
}

/** The rule of replay: gives no boxes if the frames are the same, which allows for one caret. */
export async function changesBetween(before: Frame, after: Frame): Promise<Rectangle[]> {
  const groups = (await groupsOf(await differencesBetween(before, after))).map(({ box }) => box);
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
