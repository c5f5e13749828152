export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rectangle = Point & Size;

/** Python's `round`, which the models' own preprocessing uses. */
function roundHalfToEven(value: number): number {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** The size at which the model sees an image: whole cells, and no more of them than `budget`. */
export function viewOf({ width, height }: Size, cell: number, budget: number): Size {
  let columns = Math.max(1, roundHalfToEven(width / cell));
  let rows = Math.max(1, roundHalfToEven(height / cell));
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

/** Maps an answer to a whole pixel of the image. */
export function toImage(answer: Point, range: Size, image: Size): Point {
  return {
    x: Math.min(Math.round((answer.x * image.width) / range.width), image.width - 1),
    y: Math.min(Math.round((answer.y * image.height) / range.height), image.height - 1),
  };
}
