import { type Rectangle, union } from '../base/geometry.js';
import type { Frame } from '../image/frame.js';
import { cellsOf, type Differences, differencesBetween } from './compare.js';

interface CellHistory {
  /** Around all that has changed in the cell. */
  box: Rectangle;
  count: number;
  lastAt: number;
}

/** When, and how often, each part of the screen has changed from one capture to the next. */
export class Activity {
  readonly #cells = new Map<number, CellHistory>();
  #last: Frame;
  /** When the last frame was added. */
  lastAt = performance.now();

  constructor(first: Frame) {
    this.#last = first;
  }

  /** `frame` has the size of the first. */
  async add(frame: Frame): Promise<void> {
    const differences = await differencesBetween(this.#last, frame);
    this.#last = frame;
    this.lastAt = performance.now();
    for (const [cell, box] of differences) {
      const { box: earlier = box, count = 0 } = this.#cells.get(cell) ?? {};
      this.#cells.set(cell, { box: union(earlier, box), count: count + 1, lastAt: this.lastAt });
    }
  }

  /** The milliseconds for which `box` had been unchanged when the last frame was added. */
  stillFor(box: Rectangle): number {
    let changedAt = -Infinity;
    for (const cell of cellsOf(box)) changedAt = Math.max(changedAt, this.#cells.get(cell)?.lastAt ?? -Infinity);
    return this.lastAt - changedAt;
  }

  /** The most times that any cell of `box` has changed. */
  countIn(box: Rectangle): number {
    let count = 0;
    for (const cell of cellsOf(box)) count = Math.max(count, this.#cells.get(cell)?.count ?? 0);
    return count;
  }

  /** The cells that have changed `minCount` times or more. */
  changedOften(minCount: number): Differences {
    const often: Differences = new Map();
    for (const [cell, { box, count }] of this.#cells) if (count >= minCount) often.set(cell, box);
    return often;
  }
}
