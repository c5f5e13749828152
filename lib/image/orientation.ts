// EXIF orientation, for the decoder that does not apply it.
import type { Pixels } from './pixels.js';

const ORIENTATION_TAG = 0x0112;

/** From the eXIf chunk, which holds a TIFF header and its first directory. A damaged one counts as none. */
export function orientationOfPng(bytes: Uint8Array): number {
  const png = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  try {
    let chunk = 8;
    while (String.fromCharCode(...bytes.subarray(chunk + 4, chunk + 8)) !== 'eXIf') chunk += 12 + png.getUint32(chunk);
    const tiff = chunk + 8;
    const little = bytes[tiff] === 0x49;
    const directory = tiff + png.getUint32(tiff + 4, little);
    for (let i = 0; i < png.getUint16(directory, little); i++) {
      const entry = directory + 2 + 12 * i;
      if (png.getUint16(entry, little) === ORIENTATION_TAG) return png.getUint16(entry + 8, little);
    }
  } catch {
    // Read past the end.
  }
  return 1;
}

export function upright(stored: Pixels, orientation: number): Pixels {
  if (!(orientation >= 2 && orientation <= 8)) return stored;
  // Bytes to the next pixel along each stored axis, as the picture is read.
  const across = [2, 3, 7, 8].includes(orientation) ? -3 : 3;
  const down = [3, 4, 6, 7].includes(orientation) ? -stored.stride : stored.stride;
  const first = (across < 0 ? 3 * (stored.width - 1) : 0) + (down < 0 ? stored.stride * (stored.height - 1) : 0);
  const [width, height, xStep, yStep] =
    orientation > 4 ? [stored.height, stored.width, down, across] : [stored.width, stored.height, across, down];
  const data = new Uint8Array(3 * width * height);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, from = first + y * yStep; x < width; x++, from += xStep) {
      for (let channel = 0; channel < 3; channel++) data[to++] = stored.data[from + channel] as number;
    }
  }
  return { data, width, height, stride: 3 * width };
}
