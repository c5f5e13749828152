// The windows of further passes, in whole pixels of the image.
import type { Point, Rectangle, Size } from '../base/geometry.js';

/** Of `size`, or as much of it as fits, centred on `point` and slid inside `area`. */
export function windowAt(point: Point, size: Size, area: Rectangle): Rectangle {
  const [width, height] = [Math.min(Math.ceil(size.width), area.width), Math.min(Math.ceil(size.height), area.height)];
  const slide = (centre: number, length: number, from: number, room: number): number =>
    Math.min(Math.max(Math.round(centre - length / 2), from), from + room - length);
  return {
    x: slide(point.x, width, area.x, area.width),
    y: slide(point.y, height, area.y, area.height),
    width,
    height,
  };
}

/** Four windows of one size, in the corners of `area`. */
export function cornerWindows(area: Rectangle, { width, height }: Size): Rectangle[] {
  return [area.y, area.y + area.height - height].flatMap((y) =>
    [area.x, area.x + area.width - width].map((x) => ({ x, y, width, height })),
  );
}
