// A screen does not stand still while a model looks, so a point counts only once a later capture is the frame that it saw.
import {
  bottomOf,
  contains,
  distance,
  grown,
  intersection,
  isInside,
  overlap,
  type Point,
  type Rectangle,
  rightOf,
  union,
} from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import type { Found } from '../search/location.js';
import { STAYS_PUT } from '../search/passes.js';
import { Activity } from './activity.js';
import { CELL, type Differences, differencesBetween, groupsOf, haveOneSize, isCaret, isPlainBar } from './compare.js';

/** A title that is replaced twice has not begun to tick. */
const MIN_CHANGES = 3;
/** Pixels around what has kept changing. The next digit of a clock may be a little wider than those so far. */
const MARGIN = 4;
/** Pixels. What is larger is no button or spinner, and may move or change its content under the point. */
const MAX_PULSING = { width: 400, height: 200 };
/** Pixels. */
const MAX_BAR_HEIGHT = 64;
/** How many times its last advance a bar is painted ahead, since looks differ in length. */
const BAR_LEAD = 3;
/** Pixels. Paint that runs ahead of a bar stops this far before the point, so that the target stays whole. */
const BAR_CLEARANCE = 120;

/** Areas that keep changing. They are forgiven once a look that does without them agrees with the one before. */
export interface Restless {
  /** These are clear of the point, and the model is shown the frame without them. */
  painted: Rectangle[];
  /** These are the target itself. */
  pulsing: Rectangle[];
}

export const NONE_RESTLESS: Restless = { painted: [], pulsing: [] };

export function agree(a: Point, b: Point): boolean {
  return distance(a, b) < STAYS_PUT;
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

/** Holds the captures that follow a look against the frame of that look. */
export class Confirmation {
  /** What stood in the way on the last capture. */
  changed: Rectangle[] = [];
  readonly #activity: Activity;
  readonly #began = performance.now();
  #differences: Differences = new Map();
  /** What stood in the way of the look before, if that gave the same point. */
  readonly #earlier: { differences: Differences; changed: Rectangle[] };

  /** `seen` is the frame as the model saw it, so `forgiven.painted` is painted on it. */
  constructor(
    private readonly seen: Frame,
    readonly found: Found,
    private readonly forgiven: Restless,
    /** For how long captures are compared before the model looks again. */
    private readonly patienceMs: number,
    before?: Confirmation,
  ) {
    this.#activity = new Activity(seen);
    this.#earlier =
      before && agree(before.found, found)
        ? { differences: before.#differences, changed: before.changed }
        : { differences: new Map(), changed: [] };
  }

  /** Whether captures have been compared for long enough, so that the model should look again. */
  get isOverdue(): boolean {
    return performance.now() - this.#began >= this.patienceMs;
  }

  async isConfirmedBy(capture: Frame): Promise<boolean> {
    const { seen, found, forgiven } = this;
    if (!haveOneSize(seen, capture)) {
      this.#differences = new Map();
      this.changed = [capture.whole];
      return false;
    }
    const frame = forgiven.painted.length > 0 ? await capture.without(forgiven.painted) : capture;
    await this.#activity.add(frame);
    this.#differences = await differencesBetween(seen, frame);
    // A target that has stopped pulsing may have gone, or have been disabled.
    const pulsing = forgiven.pulsing.filter((area) => this.#activity.countIn(area) >= MIN_CHANGES);
    this.changed = groupsOf(this.#differences).filter(
      (box) =>
        !pulsing.some((area) => contains(area, box)) &&
        !isCaret(seen, frame, box) &&
        !isPlainBar(seen, frame, box, found),
    );
    return this.changed.length === 0;
  }

  /** What the next look should do without. There is nothing if the target itself has changed, since it may have moved. */
  get restless(): Restless {
    const { seen, found } = this;
    const withMargin = (box: Rectangle): Rectangle => intersection(grown(box, MARGIN), seen.whole);
    const isAtPoint = (box: Rectangle): boolean => isInside(found, grown(box, MARGIN));
    const isSmall = (box: Rectangle): boolean => box.width <= MAX_PULSING.width && box.height <= MAX_PULSING.height;

    const moving = this.#movingNow().map(withMargin);
    const pulsing = moving.filter((box) => isAtPoint(box) && isSmall(box));
    const hasMoved = this.changed.some((box) => isAtPoint(box) && !pulsing.some((area) => overlap(area, box)));
    if (hasMoved) return NONE_RESTLESS;
    const areas = [...moving, ...this.#changedTwice().map(withMargin)];
    return { painted: [...this.forgiven.painted, ...areas.filter((box) => !isAtPoint(box))], pulsing };
  }

  /** The areas that have changed all through these captures. */
  #movingNow(): Rectangle[] {
    const activity = this.#activity;
    return groupsOf(activity.changedOften(MIN_CHANGES)).filter((box) => activity.stillFor(box) < this.patienceMs / 2);
  }

  /** The areas that have changed during two looks in a row, as the minutes of a clock do beside a slow model. */
  #changedTwice(): Rectangle[] {
    const twice: Differences = new Map();
    for (const [cell, box] of this.#differences) {
      const earlier = this.#earlier.differences.get(cell);
      if (earlier) twice.set(cell, union(earlier, box));
    }
    // A screen has few bars, and only wide changes can be one.
    const wide = (boxes: Rectangle[]): Rectangle[] => boxes.toSorted((a, b) => b.width - a.width).slice(0, 32);
    const changed = wide(this.changed);
    const bars = wide(this.#earlier.changed).flatMap((earlier) =>
      changed.flatMap((later) => aheadOfBar(earlier, later, this.found)),
    );
    return [...groupsOf(twice), ...bars];
  }
}
