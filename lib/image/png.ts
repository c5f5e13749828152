// PNGs are written here, because sharp cannot be loaded under Electron on Linux.
import { promisify } from 'node:util';
import { crc32, deflate, deflateSync } from 'node:zlib';
import type { Size } from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import { type Pixels, rowOf } from './pixels.js';

const SIGNATURE = Buffer.from('\x89PNG\r\n\x1a\n', 'latin1');
/** Eight bits a channel, RGB, and the only compression, filtering and order of rows that need no more work. */
const FORMAT = Uint8Array.of(8, 2, 0, 0, 0);

function word(value: number): Uint8Array {
  return Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
}

function chunk(name: string, data: Uint8Array): Uint8Array[] {
  return [word(data.length), Buffer.from(name), data, word(crc32(data, crc32(name)))];
}

function fileOf({ width, height }: Size, deflated: Uint8Array): Buffer {
  const header = Buffer.concat([word(width), word(height), FORMAT]);
  return Buffer.concat([
    SIGNATURE,
    ...chunk('IHDR', header),
    ...chunk('IDAT', deflated),
    ...chunk('IEND', Buffer.of()),
  ]);
}

/** Each scanline begins with a byte for its filter, which is left at 0 for none. */
function scanlinesFor(pixels: Pixels): { scanlines: Buffer; copyRow: (y: number) => void } {
  const length = 3 * pixels.width + 1;
  const scanlines = Buffer.alloc(pixels.height * length);
  return { scanlines, copyRow: (y) => scanlines.set(rowOf(pixels, y), y * length + 1) };
}

export async function pngOf(pixels: Pixels): Promise<Buffer> {
  const { scanlines, copyRow } = scanlinesFor(pixels);
  await inSlices(pixels.height, copyRow);
  return fileOf(pixels, await promisify(deflate)(scanlines));
}

export function pngOfSync(pixels: Pixels): Buffer {
  const { scanlines, copyRow } = scanlinesFor(pixels);
  for (let y = 0; y < pixels.height; y++) copyRow(y);
  return fileOf(pixels, deflateSync(scanlines));
}
