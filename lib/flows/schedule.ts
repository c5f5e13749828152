// Which changes are worth another look, after one that did not end a wait. A clock or a video must not cost one a frame.
import { contains, grown, isInside, overlap, type Point, type Rectangle } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import { Activity } from './activity.js';
import { CELL, differencesBetween, type Group, groupsOf, haveOneSize } from './compare.js';
import { isCaret, MAX_BAR_HEIGHT } from './harmless.js';

/** An area that never stands still gets a look this often, or at ten times what a look takes if that is more. */
const PERIOD_MS = 30_000;
const PERIOD_LOOKS = 10;
/** Pixels. A change this near to another is taken for more of the same. */
const NEAR = 2 * CELL;
/** A screen with more separate changes than this has changed all over. */
const MAX_AREAS = 256;

/** Where a look is due: nowhere, at the whole frame, or first at crops around these boxes. */
export type Due = 'nowhere' | 'whole' | Rectangle[];

/** Whether a part of `change` is no mere trail of what is `moving`, as a button that has appeared beside a video. */
function hasSettledPart(change: Group, moving: Rectangle[]): boolean {
  const near = moving.filter((box) => overlap(box, change.box));
  // The earlier digits of a clock, and the filled part of a bar, are in line with what moves.
  const isOneLine =
    change.box.height <= MAX_BAR_HEIGHT && near.some(({ height }) => 4 * height >= 3 * change.box.height);
  const surroundings = near.map((box) => grown(box, CELL));
  return !isOneLine && [...change.cells.values()].some((cell) => !surroundings.some((box) => overlap(box, cell)));
}

export class Schedule {
  /** The areas whose first change has been dealt with. Further changes there wait until they stand still. */
  #knownAreas: Rectangle[];
  readonly #activity: Activity;
  readonly #began = performance.now();
  #lookedAt = this.#began;
  #changed: Rectangle[] = [];

  /** `point` is where the look saw the target, if it did. */
  constructor(
    private readonly seen: Frame,
    private readonly point: Point | null,
    private readonly times: { settleMs: number; lookMs: number },
    before?: Schedule,
  ) {
    this.#activity = new Activity(seen);
    this.#knownAreas = before && haveOneSize(before.seen, seen) ? before.#knownAreas : [];
  }

  /** Where the last capture differed from the frame of the look. */
  get changed(): Rectangle[] {
    return this.#changed;
  }

  /** On the last capture of a wait, every change is due. */
  async dueOn(frame: Frame, isLast: boolean): Promise<Due> {
    const { seen, point, times } = this;
    if (!haveOneSize(seen, frame)) {
      this.#changed = [frame.whole];
      return 'whole';
    }
    await this.#activity.add(frame);
    const groups = await groupsOf(await differencesBetween(seen, frame));
    const changes = groups.filter(({ box }) => !isCaret(seen, frame, box));
    this.#changed = changes.map(({ box }) => box);
    if (changes.length === 0) return 'nowhere';

    const periodMs = Math.max(PERIOD_MS, PERIOD_LOOKS * times.lookMs);
    if (isLast || performance.now() - this.#began >= periodMs || (await this.#hasSettled(changes))) return 'whole';

    const fresh = this.#takeFresh();
    if (fresh.length === 0) return 'nowhere';
    if (!point) return fresh;
    return fresh.some((box) => isInside(point, grown(box, NEAR))) ? 'whole' : 'nowhere';
  }

  async #hasSettled(changes: Group[]): Promise<boolean> {
    const { settleMs } = this.times;
    if (performance.now() - this.#began < settleMs) return false;
    if (changes.some(({ box }) => this.#activity.stillFor(box) >= settleMs)) return true;
    const moving = (await groupsOf(this.#activity.changedCells(1, settleMs))).map(({ box }) => box);
    return moving.length <= MAX_AREAS && changes.some((change) => hasSettledPart(change, moving));
  }

  /** Gives the changes in new places, which are known from then on. */
  #takeFresh(): Rectangle[] {
    const now = performance.now();
    // Something that travels is new on every capture, so soon after a look only what has stood still counts.
    const isIdle = this.#knownAreas.length === 0 || now - this.#lookedAt >= this.times.settleMs;
    const fresh = this.#changed.filter(
      (box) => (isIdle || this.#activity.stillFor(box) > 0) && !this.#knownAreas.some((area) => contains(area, box)),
    );
    if (fresh.length > 0) this.#lookedAt = now;
    // An area runs across the frame, or a bar that grows would be new again after a few pixels.
    const areas = fresh.map((box) => grown(box, this.seen.whole.width, NEAR));
    this.#knownAreas = areas.length > MAX_AREAS ? [this.seen.whole] : [...this.#knownAreas, ...areas].slice(-MAX_AREAS);
    return fresh;
  }
}
