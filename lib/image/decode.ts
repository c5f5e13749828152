import { readFile } from 'node:fs/promises';
import { VpsgError } from '../errors.js';
import { fileSize } from '../files.js';
import { checkSize, type Pixels } from './pixels.js';

const MOST_MIB = 512;

export function checkLength(name: string, bytes: number): void {
  if (bytes === 0) throw new VpsgError('IMAGE_INVALID', `${name} is empty.`);
  if (bytes > MOST_MIB * 2 ** 20) {
    throw new VpsgError('IMAGE_TOO_LARGE', `${name} has ${bytes} bytes, past the limit of ${MOST_MIB} MiB.`);
  }
}

export async function decodeFile(file: string): Promise<Pixels> {
  checkLength(file, await fileSize(file, 'IMAGE_NOT_FOUND'));
  // Read here: given a path, libvips may answer from its cache after the file has changed.
  const bytes = await readFile(file).catch((cause: Error) => {
    throw new VpsgError('IMAGE_NOT_FOUND', `${file} cannot be read: ${cause.message}`, { cause });
  });
  return decodeBytes(file, bytes);
}

/** Gives the picture as a viewer shows it: upright, in sRGB, over white. */
export async function decodeBytes(name: string, bytes: Uint8Array): Promise<Pixels> {
  // Loaded only now, so that callers with raw pixels never load libvips.
  const { default: sharp } = await import('sharp').catch((cause: Error) => {
    throw new VpsgError('ENGINE_UNAVAILABLE', `sharp, which decodes images, did not load: ${cause.message}`, { cause });
  });
  const invalid = (cause: Error): never => {
    const advice = 'Use a whole PNG, JPEG, WebP, GIF, TIFF or AVIF image.';
    throw new VpsgError('IMAGE_INVALID', `${name} cannot be decoded: ${cause.message.trim()}. ${advice}`, { cause });
  };
  const image = sharp(bytes, { autoOrient: true, failOn: 'error', limitInputPixels: false });
  checkSize(name, await image.metadata().catch(invalid));
  const { data, info } = await image
    .flatten({ background: 'white' })
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true })
    .catch(invalid);
  return { data, width: info.width, height: info.height, stride: 3 * info.width };
}
