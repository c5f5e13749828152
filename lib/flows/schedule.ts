// Which changes are worth another look, after one that did not end a wait. A clock or a video must not cost one a frame.
import { contains, grown, isInside, type Point, type Rectangle } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import { Activity } from './activity.js';
import { CELL, differencesBetween, groupsOf, haveOneSize, isCaret } from './compare.js';

/** An area that never stands still gets a look this often, or at ten times what a look takes if that is more. */
const RESTLESS_PERIOD_MS = 30_000;
const RESTLESS_PERIOD_LOOKS = 10;
/** Pixels. A change this near to another is taken for more of the same. */
const NEAR = 2 * CELL;
/** The oldest are forgotten past this. A screen with more changes than this has changed all over. */
const MAX_FAMILIAR = 256;

/** Where a look is due: nowhere, at the whole frame, or first at crops around these boxes. */
export type Due = 'nowhere' | 'whole' | Rectangle[];

export class Schedule {
  /** The areas whose first change has been dealt with. Further changes there wait until they stand still. */
  #familiar: Rectangle[];
  readonly #activity: Activity;
  readonly #began = performance.now();
  #lookedAt = performance.now();
  /** Where the last capture differed from the frame of the look. */
  changed: Rectangle[] = [];

  /** `point` is where the look saw the target, if it did. */
  constructor(
    private readonly seen: Frame,
    private readonly point: Point | null,
    private readonly times: { settleMs: number; lookMs: number },
    before?: Schedule,
  ) {
    this.#activity = new Activity(seen);
    this.#familiar = before && haveOneSize(before.seen, seen) ? before.#familiar : [];
  }

  /** On the last capture of a wait, every change is due. */
  async dueOn(frame: Frame, isLast: boolean): Promise<Due> {
    const { seen, point, times } = this;
    if (!haveOneSize(seen, frame)) {
      this.changed = [frame.whole];
      return 'whole';
    }
    const activity = this.#activity;
    await activity.add(frame);
    this.changed = groupsOf(await differencesBetween(seen, frame)).filter((box) => !isCaret(seen, frame, box));
    if (this.changed.length === 0) return 'nowhere';

    const period = Math.max(RESTLESS_PERIOD_MS, RESTLESS_PERIOD_LOOKS * times.lookMs);
    const hasSettled = this.changed.some((box) => activity.stillFor(box) >= times.settleMs);
    if (isLast || hasSettled || activity.lastAt - this.#began >= period) return 'whole';

    const fresh = this.#takeFresh();
    if (fresh.length === 0) return 'nowhere';
    if (!point) return fresh;
    return fresh.some((box) => isInside(point, grown(box, NEAR))) ? 'whole' : 'nowhere';
  }

  /** Gives the changes in new places, which are familiar from then on. */
  #takeFresh(): Rectangle[] {
    const activity = this.#activity;
    // Something that travels is new on every capture, so soon after a look only what has stood still counts.
    const isRested = this.#familiar.length === 0 || activity.lastAt - this.#lookedAt >= this.times.settleMs;
    const fresh = this.changed.filter(
      (box) => (isRested || activity.stillFor(box) > 0) && !this.#familiar.some((area) => contains(area, box)),
    );
    if (fresh.length > 0) this.#lookedAt = activity.lastAt;
    // A bar that grows would otherwise be new again after a few pixels.
    const areas = fresh.map((box) => grown(box, Math.max(NEAR, box.width), NEAR));
    this.#familiar = [...this.#familiar, ...areas].slice(-MAX_FAMILIAR);
    return fresh;
  }
}
