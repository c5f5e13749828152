// Marks are drawn here, because sharp cannot be loaded under Electron on Linux.
import { z } from 'zod';
import { between, bottomOf, grown, type Point, type Rectangle, rightOf } from '../base/geometry.js';
import { check } from '../options/check.js';
import { list, number } from '../options/kinds.js';
import { cut, paint, sidesOf, wholeOf } from './colours.js';
import { type ImageInput, takeImage } from './input.js';
import type { Pixels } from './pixels.js';
import { pngOf } from './png.js';
import { type Screenshot, Units } from './units.js';

const [WHITE, BLACK, BOX, WINDOW] = [0xffffff, 0x000000, 0xe6007e, 0x0072b2];

/** A `Location`, or a bare point. */
export interface Mark extends Point {
  box?: Rectangle | undefined;
  passes?: readonly { window: Rectangle }[] | undefined;
}

const [PLACE, SIDE] = [number(-2e9, 2e9), number(0, 2e9)];
const OUTLINE = z.object({ x: PLACE, y: PLACE, width: SIDE, height: SIDE }, '{ x, y, width, height }');
const PASSES = list(z.object({ window: OUTLINE }, '{ window }'), 0, 1_000, 'passes');
const MARK = z.object({ x: PLACE, y: PLACE, box: OUTLINE.optional(), passes: PASSES.optional() }, 'a Location or null');
const MARKS = list(MARK.nullable(), 0, 10_000, 'locations');

/** Paints the pixels whose distance from `centre` lies between the two radii. */
function ring(pixels: Pixels, centre: Point, inner: number, outer: number, colour: number): void {
  const [x, y] = [Math.round(centre.x), Math.round(centre.y)];
  for (let down = -Math.floor(outer); down <= outer; down++) {
    const far = Math.floor(Math.sqrt(outer ** 2 - down ** 2));
    const near = Math.ceil(Math.sqrt(Math.max(0, inner ** 2 - down ** 2)));
    for (const left of [x - far, x + near])
      paint(pixels, between(left, y + down, left + far - near + 1, y + down + 1), colour);
  }
}

/** A copy with a ring and a dot at each point, whose white edge shows on any background. */
export function marked(screenshot: Screenshot, marks: readonly Mark[]): Pixels {
  const units = new Units(screenshot);
  const pixels = cut(screenshot.pixels, wholeOf(screenshot.pixels));
  const unit = Math.max(1, Math.round(Math.min(pixels.width, pixels.height) / 360));
  const outline = (rectangle: Rectangle, colour: number): void => {
    const [first, last] = [units.pixelOf(rectangle), units.pixelOf({ x: rightOf(rectangle), y: bottomOf(rectangle) })];
    const box = between(Math.round(first.x), Math.round(first.y), Math.round(last.x), Math.round(last.y));
    if (box.width >= pixels.width && box.height >= pixels.height) return; // a first pass would only frame the picture
    for (let inset = 0; inset < unit; inset++)
      for (const side of sidesOf(grown(box, -inset))) paint(pixels, side, colour);
  };
  for (const { window } of marks.flatMap(({ passes = [] }) => passes)) outline(window, WINDOW);
  for (const { box } of marks) if (box) outline(box, BOX);
  for (const centre of marks.map((mark) => units.pixelOf(mark))) {
    ring(pixels, centre, 10 * unit, 14 * unit, WHITE);
    ring(pixels, centre, 11 * unit, 13 * unit, BLACK);
    ring(pixels, centre, 0, 3 * unit, WHITE);
    ring(pixels, centre, 0, 1.8 * unit, BLACK);
  }
  return pixels;
}

/**
 * Gives the image as a PNG, with each location's point, its box and the windows of its closer looks. Nulls are skipped.
 *
 * @example
 * await writeFile('marked.png', await draw(screen, await locator.findAll(screen, 'a Delete button')));
 */
export async function draw(image: ImageInput, locations: Mark | null | readonly (Mark | null)[]): Promise<Buffer> {
  const marks = check('locations', MARKS, Array.isArray(locations) ? locations : [locations]);
  return pngOf(
    marked(
      await takeImage(image)(),
      marks.filter((mark) => mark !== null),
    ),
  );
}
