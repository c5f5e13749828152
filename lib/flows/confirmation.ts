// A screen does not stand still while a model looks, so a point counts only once a later capture is the frame that it saw.
import { contains, distance, grown, isInside, overlap, type Point, type Rectangle } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import type { Found } from '../search/location.js';
import { STAYS_PUT } from '../search/passes.js';
import { Activity } from './activity.js';
import { differencesBetween, groupsOf, haveOneSize } from './compare.js';
import { hasSameTint, isCaret, isPlainBar } from './harmless.js';
import { MARGIN, movingAreas, type Obstacles, recurringAreas, type VolatileArea } from './volatile.js';

/** Pixels. What is larger is no button or spinner, and may move or change its content under the point. */
const MAX_PULSING = { width: 400, height: 200 };
const NO_OBSTACLES: Obstacles = { cells: new Map(), boxes: [] };

/** The areas that a look did without, and on which its answer proved not to hang. */
export interface Forgiven {
  /** These are painted over, and forgiven only while they still move: a dialog may take a video's place. */
  moving: VolatileArea[];
  /** These are painted over too, but change too seldom to be seen doing so. */
  recurring: VolatileArea[];
  /** These are the target itself, and so are not painted. */
  pulsing: Rectangle[];
}

export const NOTHING_FORGIVEN: Forgiven = { moving: [], recurring: [], pulsing: [] };

export function paintOf({ moving, recurring }: Forgiven): Rectangle[] {
  return [...moving, ...recurring].flatMap(({ parts }) => parts);
}

export function agree(a: Point, b: Point): boolean {
  return distance(a, b) < STAYS_PUT;
}

/** What a look gave. */
export interface Sighted {
  frame: Frame;
  /** The frame as the model saw it, with what is forgiven painted over. */
  shown: Frame;
  found: Found;
  forgiven: Forgiven;
}

/** Holds the captures that follow a look against the frame of that look. */
export class Confirmation {
  readonly #activity: Activity;
  readonly #began = performance.now();
  #obstacles = NO_OBSTACLES;
  /** What stood in the way of the look before, if that gave the same point. */
  readonly #earlier: Obstacles;

  constructor(
    private readonly look: Sighted,
    /** For how long captures are compared before the model looks again. */
    private readonly periodMs: number,
    before?: Confirmation,
  ) {
    this.#activity = new Activity(look.frame);
    this.#earlier = before && agree(before.found, look.found) ? before.#obstacles : NO_OBSTACLES;
  }

  get found(): Found {
    return this.look.found;
  }

  /** What stood in the way on the last capture. */
  get changed(): Rectangle[] {
    return this.#obstacles.boxes;
  }

  /** Whether captures have been compared for long enough, so that the model should look again. */
  get isOverdue(): boolean {
    return performance.now() - this.#began >= this.periodMs;
  }

  async isConfirmedBy(capture: Frame): Promise<boolean> {
    const { shown, found, forgiven } = this.look;
    if (!haveOneSize(shown, capture)) {
      this.#obstacles = { cells: new Map(), boxes: [capture.whole] };
      return false;
    }
    const activity = this.#activity;
    await activity.add(capture);
    const paint = paintOf(forgiven);
    const frame = paint.length > 0 ? await capture.without(paint) : capture;
    const cells = await differencesBetween(shown, frame);
    // A target that has stopped pulsing, or has lost its colour, may have gone or have been disabled.
    const pulsing = forgiven.pulsing.filter(
      (area) => activity.hasKeptChanging(area) && hasSameTint(shown, frame, area),
    );
    const isForgiven = (box: Rectangle): boolean =>
      pulsing.some((area) => contains(area, box)) || isCaret(shown, frame, box) || isPlainBar(shown, frame, box, found);
    const boxes = (await groupsOf(cells)).map(({ box }) => box).filter((box) => !isForgiven(box));
    this.#obstacles = { cells, boxes };
    return boxes.length === 0 && forgiven.moving.every(({ box }) => activity.hasKeptChanging(box));
  }

  /** What the next look should do without. There is nothing if the target itself has changed, since it may have moved. */
  async areasToForgive(): Promise<Forgiven> {
    const { frame, found, forgiven } = this.look;
    const activity = this.#activity;
    const isAtPoint = (box: Rectangle): boolean => isInside(found, grown(box, MARGIN));
    const isClear = ({ parts }: VolatileArea): boolean => !parts.some(isAtPoint);
    const isSmall = (box: Rectangle): boolean => box.width <= MAX_PULSING.width && box.height <= MAX_PULSING.height;

    const recentMs = this.periodMs / 2;
    const moving = await movingAreas(activity, recentMs, frame.whole);
    const pulsing = moving.filter((area) => !isClear(area) && isSmall(area.box)).map(({ box }) => box);
    const changesAtPoint = [...this.#obstacles.cells.values()].filter(isAtPoint);
    if (changesAtPoint.some((box) => !pulsing.some((area) => overlap(area, box)))) return NOTHING_FORGIVEN;

    const recurring = [
      ...forgiven.recurring,
      ...(await recurringAreas(this.#earlier, this.#obstacles, found, frame.whole)).filter(isClear),
    ];
    // The front of a bar moves on, and would then be missed. So what is forgiven on other grounds is left out.
    const isInTheWay = ({ box }: VolatileArea): boolean =>
      this.changed.some((change) => overlap(change, box)) && !recurring.some((area) => contains(area.box, box));
    const stillMoving = forgiven.moving.filter(({ box }) => activity.stillFor(box) < recentMs);
    return { moving: [...stillMoving, ...moving.filter(isClear).filter(isInTheWay)], recurring, pulsing };
  }
}
