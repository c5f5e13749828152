// Finds the areas that keep changing, which a wait may forgive once a look that does without them gives the same point.
import {
  bottomOf,
  grown,
  intersection,
  isInside,
  overlap,
  type Point,
  type Rectangle,
  rightOf,
  union,
} from '../base/geometry.js';
import type { Activity } from './activity.js';
import { CELL, type Differences, type Group, groupsOf } from './compare.js';
import { MAX_BAR_HEIGHT } from './harmless.js';

/** A title that is replaced twice has not begun to tick. */
const MIN_CHANGES = 3;
/** Pixels around what has kept changing. The next digit of a clock may be a little wider than those so far. */
export const MARGIN = 4;
/** Pixels a side. An area this small, such as a spinner, is painted whole, since it has no room to enclose a title. */
const MAX_SOLID_SIDE = 200;
/** A screen has few bars, so only this many of the widest changes are tried. */
const MAX_BARS = 32;
/** How many times its last advance a bar is painted ahead, since looks differ in length. */
const BAR_LEAD = 3;
/** Pixels. Paint that runs ahead of a bar stops this far before the point, so that the target stays whole. */
const BAR_CLEARANCE = 120;

export interface VolatileArea {
  box: Rectangle;
  /** The parts of `box` that change. What an animated border encloses is not among them. */
  parts: Rectangle[];
}

function isSmallSquare({ width, height }: Rectangle): boolean {
  return Math.max(width, height) <= Math.min(MAX_SOLID_SIDE, 1.5 * Math.min(width, height));
}

function areaOver(box: Rectangle, changes: Differences, whole: Rectangle): VolatileArea {
  const padded = intersection(grown(box, MARGIN), whole);
  if (Math.max(box.width, box.height) <= MAX_SOLID_SIDE) return { box: padded, parts: [padded] };
  const cellOf = ({ x, y }: Point): Rectangle => ({ x: x - (x % CELL), y: y - (y % CELL), width: CELL, height: CELL });
  const cells = [...changes.values()].map(cellOf).filter((cell) => overlap(cell, padded));
  // Neighbours in a row are joined, since a large video has thousands of cells.
  const runs: Rectangle[] = [];
  for (const cell of cells.sort((a, b) => a.y - b.y || a.x - b.x)) {
    const last = runs.at(-1);
    if (last?.y === cell.y && rightOf(last) === cell.x) last.width += CELL;
    else runs.push(cell);
  }
  return { box: padded, parts: runs.map((run) => intersection(run, padded)) };
}

/** The areas that have changed all through the captures of `activity`, and within the last `withinMs`. */
export async function movingAreas(activity: Activity, withinMs: number, whole: Rectangle): Promise<VolatileArea[]> {
  const cores = await groupsOf(activity.changedCells(MIN_CHANGES));
  // The calmer parts of a video change seldom, but they touch the lively ones and lie among them.
  const groupAt = new Map<number, Group>();
  for (const group of await groupsOf(activity.changedCells(1)))
    for (const cell of group.cells.keys()) groupAt.set(cell, group);
  return cores
    .filter(({ box }) => activity.stillFor(box) < withinMs)
    .map(({ box, cells }) => {
      const [first] = cells.keys();
      const group = groupAt.get(first as number) as Group;
      // A spinner passes some of its cells only once or twice. A line of text beside it would not leave it square.
      if (isSmallSquare(group.box)) return areaOver(group.box, group.cells, whole);
      return areaOver(box, group.cells, whole);
    });
}

/** A bar with stripes or a gradient is not plain, and never changes twice in one place. Gives its way ahead. */
function aheadOfBar(earlier: Rectangle, later: Rectangle, point: Point): Rectangle[] {
  const advance = rightOf(later) - rightOf(earlier);
  const isLevel = Math.abs(later.y - earlier.y) <= MARGIN && Math.abs(bottomOf(later) - bottomOf(earlier)) <= MARGIN;
  const goesOn = later.x >= earlier.x - MARGIN && later.x <= rightOf(earlier) + CELL && advance > MARGIN;
  if (!isLevel || !goesOn || later.height > MAX_BAR_HEIGHT) return [];
  const bar = union(earlier, later);
  const way = { ...bar, width: bar.width + BAR_LEAD * advance };
  if (!isInside(point, grown(way, BAR_CLEARANCE, CELL)) || point.x < bar.x) return [way];
  return [{ ...bar, width: Math.max(bar.width, Math.floor(point.x) - BAR_CLEARANCE - bar.x) }];
}

/** What stood in the way of one look's point. */
export interface Obstacles {
  cells: Differences;
  boxes: Rectangle[];
}

/** The areas that have changed during two looks in a row, as the minutes of a clock do beside a slow model. */
export async function recurringAreas(
  earlier: Obstacles,
  later: Obstacles,
  point: Point,
  whole: Rectangle,
): Promise<VolatileArea[]> {
  const twice: Differences = new Map();
  for (const [cell, box] of later.cells) {
    const before = earlier.cells.get(cell);
    if (before) twice.set(cell, union(before, box));
  }
  const areas = (await groupsOf(twice)).map(({ box, cells }) => areaOver(box, cells, whole));

  const widest = ({ boxes }: Obstacles): Rectangle[] => boxes.toSorted((a, b) => b.width - a.width).slice(0, MAX_BARS);
  const widestLater = widest(later);
  const bars = widest(earlier).flatMap((first) => widestLater.flatMap((second) => aheadOfBar(first, second, point)));
  const ways = bars.map((bar) => intersection(grown(bar, MARGIN), whole));
  return [...areas, ...ways.map((box) => ({ box, parts: [box] }))];
}
