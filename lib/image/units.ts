// Converts between the pixels of the part of a screenshot that a call looks at, and the units of the caller.
import { outOfRange } from '../base/errors.js';
import {
  areaOf,
  between,
  bottomOf,
  intersection,
  isInside,
  moved,
  type Point,
  type Rectangle,
  rightOf,
} from '../base/geometry.js';
import type { Pixels } from './pixels.js';

/** Absorbs the error of dividing by a scale such as 1.1, which would otherwise widen a window by a pixel. */
const SLACK = 1e-6;

/** An image as the caller gave it. The rectangles are in the caller's units. */
export interface Screenshot {
  pixels: Pixels;
  /** What the image shows. */
  bounds: Rectangle;
  ignore: readonly Rectangle[];
}

export function screenshotOf(pixels: Pixels): Screenshot {
  return { pixels, bounds: { x: 0, y: 0, width: pixels.width, height: pixels.height }, ignore: [] };
}

function roundedOutwards(box: Rectangle): Rectangle {
  const { floor, ceil } = Math;
  return between(floor(box.x + SLACK), floor(box.y + SLACK), ceil(rightOf(box) - SLACK), ceil(bottomOf(box) - SLACK));
}

export class Units {
  /** The region, in pixels of the whole screenshot. Every other pixel here is counted from its corner. */
  readonly crop: Rectangle;
  /** What is ignored, in pixels. */
  readonly ignored: Rectangle[];
  private readonly bounds: Rectangle;
  private readonly size: { width: number; height: number };
  /** The whole points that may be answered, in the caller's units. */
  private readonly answerable: Rectangle;
  /** What is ignored, in whole units of the caller's. */
  private readonly ignore: Rectangle[];

  /** A region that hangs over the edge is cut there. */
  constructor({ pixels, bounds, ignore }: Screenshot, region: Rectangle = bounds) {
    const { ceil, min, max } = Math;
    this.bounds = bounds;
    this.size = { width: pixels.width, height: pixels.height };
    const shown = intersection(region, bounds);
    this.answerable = between(ceil(shown.x), ceil(shown.y), ceil(rightOf(shown)), ceil(bottomOf(shown)));
    if (areaOf(this.answerable) === 0) {
      throw outOfRange('region', `a part of the image, ${JSON.stringify(bounds)}`, region);
    }

    const covered = roundedOutwards(this.inScreenshot(shown));
    const x = min(covered.x, pixels.width - 1);
    const y = min(covered.y, pixels.height - 1);
    const width = max(1, min(rightOf(covered), pixels.width) - x);
    const height = max(1, min(bottomOf(covered), pixels.height) - y);
    this.crop = { x, y, width, height };

    this.ignore = ignore.filter((box) => areaOf(box) > 0).map(roundedOutwards);
    this.ignored = this.ignore
      .map((box) => intersection(roundedOutwards(this.inScreenshot(box)), this.crop))
      .filter((box) => areaOf(box) > 0)
      .map((box) => moved(box, { x: -x, y: -y }));
  }

  /** This is the only rounding that a point gets. */
  pointOf(pixel: Point): Point {
    const { answerable, ignore } = this;
    const last = { x: rightOf(answerable) - 1, y: bottomOf(answerable) - 1 };
    const nearest = this.rounded(pixel, last, Math.round);
    // Rounding up may carry a point over the edge of what is ignored. Rounding down cannot.
    return ignore.some((box) => isInside(nearest, box)) ? this.rounded(pixel, last, Math.floor) : nearest;
  }

  /** Gives whole units. Unlike a point, a box may reach the region's far edges. */
  boxOf([first, second]: readonly [Point, Point]): Rectangle {
    const last = { x: rightOf(this.answerable), y: bottomOf(this.answerable) };
    const from = this.rounded(first, last, Math.round);
    const to = this.rounded(second, last, Math.round);
    return { ...from, width: to.x - from.x, height: to.y - from.y };
  }

  /** From pixels to the caller's units, unrounded. */
  rectangleOf({ x, y, width, height }: Rectangle): Rectangle {
    const { bounds, size, crop } = this;
    const across = (length: number): number => (length * bounds.width) / size.width;
    const down = (length: number): number => (length * bounds.height) / size.height;
    return {
      x: bounds.x + across(crop.x + x),
      y: bounds.y + down(crop.y + y),
      width: across(width),
      height: down(height),
    };
  }

  /** The least rectangle of whole units that covers these pixels. */
  coverOf(box: Rectangle): Rectangle {
    return roundedOutwards(this.rectangleOf(box));
  }

  /** From the caller's units to pixels, unrounded. */
  pixelOf(point: Point): Point {
    const { x, y } = this.inScreenshot({ ...point, width: 0, height: 0 });
    return { x: x - this.crop.x, y: y - this.crop.y };
  }

  private inScreenshot({ x, y, width, height }: Rectangle): Rectangle {
    const { bounds, size } = this;
    const across = (length: number): number => (length * size.width) / bounds.width;
    const down = (length: number): number => (length * size.height) / bounds.height;
    return { x: across(x - bounds.x), y: down(y - bounds.y), width: across(width), height: down(height) };
  }

  private rounded(pixel: Point, last: Point, round: (value: number) => number): Point {
    const exact = this.rectangleOf({ x: pixel.x, y: pixel.y, width: 0, height: 0 });
    // Adding 0 turns -0 into 0.
    const along = (axis: keyof Point): number =>
      Math.min(Math.max(round(exact[axis]), this.answerable[axis]), last[axis]) + 0;
    return { x: along('x'), y: along('y') };
  }
}
