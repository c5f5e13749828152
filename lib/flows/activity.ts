import { type Rectangle, union } from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import type { Frame } from '../image/frame.js';
import { cellsOf, type Differences, differencesBetween } from './compare.js';

interface CellHistory {
  /** Around all that has changed in the cell. */
  box: Rectangle;
  count: number;
  /** When it last changed, and on which of the frames that were added, counting from 1. */
  lastAt: number;
  lastFrame: number;
}

/** When, and how often, each part of the screen has changed from one capture to the next. */
export class Activity {
  readonly #cells = new Map<number, CellHistory>();
  readonly #began = performance.now();
  #last: Frame;
  #frames = 0;
  #lastAt = this.#began;

  constructor(first: Frame) {
    this.#last = first;
  }

  /** `frame` has the size of the first. */
  async add(frame: Frame): Promise<void> {
    const differences = [...(await differencesBetween(this.#last, frame))];
    this.#last = frame;
    this.#lastAt = performance.now();
    this.#frames++;
    await inSlices(differences.length, (i) => {
      const [cell, box] = differences[i] as [number, Rectangle];
      const { box: earlier = box, count = 0 } = this.#cells.get(cell) ?? {};
      this.#cells.set(cell, {
        box: union(earlier, box),
        count: count + 1,
        lastAt: this.#lastAt,
        lastFrame: this.#frames,
      });
    });
  }

  /**
   * The milliseconds for which `box` had been unchanged when the last frame was added. It never reaches back past the
   * first frame, or a fade that is too slow to show between two captures would have stood for ever.
   */
  stillFor(box: Rectangle): number {
    let changedAt = this.#began;
    for (const cell of cellsOf(box)) changedAt = Math.max(changedAt, this.#cells.get(cell)?.lastAt ?? changedAt);
    return this.#lastAt - changedAt;
  }

  /** Whether `box` has changed between two of the frames that were added, and not only on the way to the first of them. */
  hasKeptChanging(box: Rectangle): boolean {
    for (const cell of cellsOf(box)) if ((this.#cells.get(cell)?.lastFrame ?? 0) > 1) return true;
    return false;
  }

  /** The cells that have changed `minCount` times or more, and last did so under `withinMs` ago. */
  changedCells(minCount: number, withinMs = Infinity): Differences {
    const cells: Differences = new Map();
    for (const [cell, { box, count, lastAt }] of this.#cells) {
      if (count >= minCount && this.#lastAt - lastAt < withinMs) cells.set(cell, box);
    }
    return cells;
  }
}
