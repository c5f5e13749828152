import { createHash } from 'node:crypto';
import { isInside, nearestIn, type Point, type Rectangle, type Size } from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import { paint, wholeOf } from './colours.js';
import { type Pixels, rowOf } from './pixels.js';
import { type Screenshot, Units } from './units.js';
import { stretch, type View } from './view.js';

/** It is in the digests of users' replay folders, so it may not change. */
export const IGNORED_COLOUR = 0x808080;

/** The picture that the model and the replay folder see: cropped to the region, with what is ignored painted over. */
export class Frame {
  readonly whole: Rectangle;
  #firstView: { of: string; view: View } | undefined;
  #digest: Promise<string> | undefined;

  /** `ignored` has been painted already. */
  constructor(
    readonly pixels: Pixels,
    readonly ignored: readonly Rectangle[] = [],
  ) {
    this.whole = wholeOf(pixels);
  }

  /** A point on the far edge of the frame counts as its last pixel. */
  isIgnored(point: Point): boolean {
    const pixel = nearestIn(this.whole, point);
    return this.ignored.some((box) => isInside(pixel, box));
  }

  /** Gives a copy in which `areas` are ignored too. */
  async without(areas: readonly Rectangle[]): Promise<Frame> {
    const { width, height } = this.pixels;
    const copy = { data: new Uint8Array(3 * width * height), width, height, stride: 3 * width };
    await inSlices(height, (y) => copy.data.set(rowOf(this.pixels, y), y * copy.stride));
    await paintOver(copy, areas);
    return new Frame(copy, [...this.ignored, ...areas]);
  }

  /** The SHA-256 of its size and pixels. It names files in users' replay folders, so it may not change. */
  digest(): Promise<string> {
    const { pixels } = this;
    const compute = async (): Promise<string> => {
      const hash = createHash('sha256').update(`${pixels.width}x${pixels.height}\n`);
      await inSlices(pixels.height, (y) => hash.update(rowOf(pixels, y)));
      return hash.digest('hex');
    };
    this.#digest ??= compute();
    return this.#digest;
  }

  /** The first view is kept, for those who make several calls on one frame. */
  async view(window: Rectangle, size: Size, cell: number): Promise<View> {
    const of = [window.x, window.y, window.width, window.height, size.width, size.height, cell].join();
    if (this.#firstView?.of === of) return this.#firstView.view;
    const view = await stretch(this.pixels, window, size, cell);
    this.#firstView ??= { of, view };
    return view;
  }
}

/** A frame, and the way back from its pixels to the caller's units. */
export interface PlacedFrame {
  frame: Frame;
  units: Units;
}

function paintOver(pixels: Pixels, areas: readonly Rectangle[]): Promise<void> {
  return inSlices(areas.length, (i) => paint(pixels, areas[i] as Rectangle, IGNORED_COLOUR));
}

/** The screenshot is given up: its pixels are painted in place, which spares a copy. */
export async function frameOf(
  screenshot: Screenshot,
  { region, ignore = [] }: { region?: Rectangle | undefined; ignore?: readonly Rectangle[] | undefined },
): Promise<PlacedFrame> {
  const units = new Units({ ...screenshot, ignore: [...screenshot.ignore, ...ignore] }, region);
  const { x, y, width, height } = units.crop;
  const { data, stride } = screenshot.pixels;
  const pixels = { data: data.subarray(y * stride + 3 * x), width, height, stride };
  await paintOver(pixels, units.ignored);
  return { frame: new Frame(pixels, units.ignored), units };
}
