export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Rectangle = Point & Size;

export const rightOf = ({ x, width }: Rectangle): number => x + width;
export const bottomOf = ({ y, height }: Rectangle): number => y + height;
export const areaOf = ({ width, height }: Size): number => width * height;
export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);
export const centreOf = ({ x, y, width, height }: Rectangle): Point => ({ x: x + width / 2, y: y + height / 2 });

/** It has no area if the edges cross. */
export function between(left: number, top: number, right: number, bottom: number): Rectangle {
  return { x: left, y: top, width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
}

export function intersection(a: Rectangle, b: Rectangle): Rectangle {
  const { max, min } = Math;
  return between(max(a.x, b.x), max(a.y, b.y), min(rightOf(a), rightOf(b)), min(bottomOf(a), bottomOf(b)));
}

export function union(a: Rectangle, b: Rectangle): Rectangle {
  const { max, min } = Math;
  return between(min(a.x, b.x), min(a.y, b.y), max(rightOf(a), rightOf(b)), max(bottomOf(a), bottomOf(b)));
}

export function overlap(a: Rectangle, b: Rectangle): boolean {
  return areaOf(intersection(a, b)) > 0;
}

export function contains(outer: Rectangle, inner: Rectangle): boolean {
  return areaOf(intersection(outer, inner)) === areaOf(inner);
}

/** A rectangle holds its top and left edges, but not the other two. */
export function isInside({ x, y }: Point, box: Rectangle): boolean {
  return x >= box.x && x < rightOf(box) && y >= box.y && y < bottomOf(box);
}

/** The point of `box` that is nearest to `point`. Past a far edge, that is its last pixel. */
export function nearestIn(box: Rectangle, { x, y }: Point): Point {
  const { max, min } = Math;
  return { x: min(max(x, box.x), rightOf(box) - 1), y: min(max(y, box.y), bottomOf(box) - 1) };
}

export function grown({ x, y, width, height }: Rectangle, across: number, down = across): Rectangle {
  return { x: x - across, y: y - down, width: width + 2 * across, height: height + 2 * down };
}

export function moved<T extends Point>(what: T, by: Point): T {
  return { ...what, x: what.x + by.x, y: what.y + by.y };
}

/** The whole pixel that holds `point`. */
export function pixelAt({ x, y }: Point): Rectangle {
  return { x: Math.floor(x), y: Math.floor(y), width: 1, height: 1 };
}
