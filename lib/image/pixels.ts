import { VpsgError } from '../base/errors.js';
import type { Size } from '../base/geometry.js';

const MOST_PIXELS = 100_000_000;
const LONGEST_SIDE = 65_535;
const MOST_MIB = 512;

/** Rows of RGB bytes, `stride` bytes apart, that no caller can change. */
export interface Pixels extends Size {
  data: Uint8Array;
  stride: number;
}

export function rowOf({ data, width, stride }: Pixels, y: number): Uint8Array {
  return data.subarray(y * stride, y * stride + 3 * width);
}

export function checkSize(name: string, { width, height }: Size): void {
  if (width * height <= MOST_PIXELS && Math.max(width, height) <= LONGEST_SIDE) return;
  throw new VpsgError(
    'IMAGE_TOO_LARGE',
    `${name} is ${width}x${height}, past the limit of ${MOST_PIXELS / 1e6} million pixels and ${LONGEST_SIDE} ` +
      'a side. Crop it or scale it down.',
  );
}

/** For an image that is still encoded. */
export function checkLength(name: string, bytes: number): void {
  if (bytes === 0) throw new VpsgError('IMAGE_INVALID', `${name} is empty.`);
  if (bytes <= MOST_MIB * 2 ** 20) return;
  throw new VpsgError('IMAGE_TOO_LARGE', `${name} has ${bytes} bytes, past the limit of ${MOST_MIB} MiB.`);
}
