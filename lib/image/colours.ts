// Reading and writing the colours of pixels, each as one number: 0xRRGGBB.
import { bottomOf, intersection, type Point, type Rectangle, rightOf } from '../base/geometry.js';
import type { Pixels } from './pixels.js';

/** Of 255 in any channel. Noise moves a colour less than this. */
const MIN_DISTINCT_CONTRAST = 40;
const WHITE = 0xffffff;

export const wholeOf = ({ width, height }: Pixels): Rectangle => ({ x: 0, y: 0, width, height });

export function colourAt({ data, stride }: Pixels, x: number, y: number): number {
  const at = y * stride + 3 * x;
  return ((data[at] as number) << 16) | ((data[at + 1] as number) << 8) | (data[at + 2] as number);
}

/** The largest difference in a channel. */
export function contrast(a: number, b: number): number {
  if (a === b) return 0;
  const { abs } = Math;
  return Math.max(abs((a >> 16) - (b >> 16)), abs(((a >> 8) & 255) - ((b >> 8) & 255)), abs((a & 255) - (b & 255)));
}

export function pointsIn({ x, y, width, height }: Rectangle): Point[] {
  return Array.from({ length: width * height }, (_, i) => ({ x: x + (i % width), y: y + Math.floor(i / width) }));
}

/** The median colour along the sides of `box`. Those like `except` are left out, since twins may lie all around. */
export function colourAround(pixels: Pixels, box: Rectangle, except?: number): number {
  const colours = sidesOf(box)
    .flatMap((side) => pointsIn(intersection(side, wholeOf(pixels))))
    .map(({ x, y }) => colourAt(pixels, x, y));
  const others = colours.filter((colour) => except === undefined || contrast(colour, except) >= MIN_DISTINCT_CONTRAST);
  // Around a pale element, only stray pixels differ that much.
  const sorted = Int32Array.from(others.length > colours.length / 10 ? others : colours).sort();
  return sorted[sorted.length >> 1] ?? WHITE;
}

/** The smallest box around the pixels of `box` that differ from `background` by more than `tolerance`. */
export function inkIn(pixels: Pixels, box: Rectangle, background: number, tolerance: number): Rectangle | undefined {
  let left = Infinity;
  let top = Infinity;
  let right = -1;
  let bottom = -1;
  for (let y = box.y; y < bottomOf(box); y++) {
    for (let x = box.x; x < rightOf(box); x++) {
      if (contrast(colourAt(pixels, x, y), background) <= tolerance) continue;
      if (x < left) left = x;
      if (x > right) right = x;
      if (y < top) top = y;
      bottom = y;
    }
  }
  return right < 0 ? undefined : { x: left, y: top, width: right + 1 - left, height: bottom + 1 - top };
}

/** The four lines of pixels just inside `box`. */
export function sidesOf(box: Rectangle): Rectangle[] {
  const [across, down] = [
    { ...box, height: 1 },
    { ...box, width: 1 },
  ];
  return [across, down, { ...across, y: bottomOf(box) - 1 }, { ...down, x: rightOf(box) - 1 }];
}

/** Only for a copy: a frame's own pixels never change. */
export function paint(pixels: Pixels, within: Rectangle, colour: number): void {
  const [box, { data, stride }] = [intersection(within, wholeOf(pixels)), pixels];
  const row = Buffer.alloc(3 * box.width, Uint8Array.of(colour >> 16, colour >> 8, colour));
  for (let y = box.y; y < bottomOf(box) && box.width > 0; y++) data.set(row, y * stride + 3 * box.x);
}

/** A copy of `box`, which lies inside the image. */
export function cut({ data, stride }: Pixels, { x, y, width, height }: Rectangle): Pixels {
  const copy = new Uint8Array(3 * width * height);
  for (let row = 0; row < height; row++) {
    const from = (y + row) * stride + 3 * x;
    copy.set(data.subarray(from, from + 3 * width), 3 * width * row);
  }
  return { data: copy, width, height, stride: 3 * width };
}
