import type { Point, Rectangle, Size } from '../base/geometry.js';

/** Python's `round`, which the models' own preprocessing uses. */
function roundHalfToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

function nearestCells(side: number, cell: number): number {
  return Math.max(1, roundHalfToEven(side / cell));
}

export function cellsIn({ width, height }: Size, cell: number): number {
  return nearestCells(width, cell) * nearestCells(height, cell);
}

/** Whether the budget shrinks an image of this size. Mere rounding to cells does not count. */
export function isOverBudget(size: Size, cell: number, budget: number): boolean {
  return cellsIn(size, cell) > budget;
}

/** Whether the budget leaves an image at least half of its cells, and so about 70% of each side. */
export function isHardlyShrunk(size: Size, cell: number, budget: number): boolean {
  return cellsIn(size, cell) <= 2 * budget;
}

/** The size at which the model sees an image: whole cells, no more of them than `budget`, and about `least` or more. */
export function viewOf({ width, height }: Size, cell: number, budget: number, least = 0): Size {
  let columns = nearestCells(width, cell);
  let rows = nearestCells(height, cell);
  if (columns * rows < least) {
    const grow = Math.sqrt((least * cell * cell) / (width * height));
    [columns, rows] = [Math.ceil((width * grow) / cell), Math.ceil((height * grow) / cell)];
  }
  if (columns * rows > budget) {
    // In the order of Qwen's smart_resize, so that the floats fall on the same side of a whole cell.
    const shrink = Math.sqrt((width * height) / (budget * cell * cell));
    // A side that would vanish keeps one cell, and the other gives way.
    const cells = (side: number): number => Math.min(budget, Math.max(1, Math.floor(side / shrink / cell)));
    columns = cells(width);
    rows = cells(height);
  }
  return { width: columns * cell, height: rows * cell };
}

/** Maps an answer about `window` to the image's pixels, unrounded. */
export function toImage(answer: Point, range: Size, window: Rectangle): Point {
  return {
    x: window.x + (answer.x * window.width) / range.width,
    y: window.y + (answer.y * window.height) / range.height,
  };
}
