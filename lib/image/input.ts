import { VpsgError, wrongType } from '../base/errors.js';
import type { Rectangle } from '../base/geometry.js';
import { refuseRemoteUrl } from '../base/urls.js';
import { check } from '../options/check.js';
import { PATH, RECTANGLE } from '../options/kinds.js';
import { decode } from './decode.js';
import { Frame } from './frame.js';
import { checkLength, type Pixels } from './pixels.js';
import { bytesOf, type ImageDataLike, type NativeImageLike, type RawImage, type ScreenGrab, takeRaw } from './raw.js';

/** A path, a file URL, a data URL, the bytes of an encoded image, or pixels. */
export type Picture = string | URL | Uint8Array | ArrayBuffer | RawImage | ImageDataLike | NativeImageLike | ScreenGrab;

/** With `bounds`, the rectangle of the desktop that the picture shows, points come back in its units. */
export type ImageInput = Picture | { image: Picture; bounds: Rectangle };

function takeEncoded(bytes: Uint8Array): Taken<Pixels> {
  checkLength('The image', bytes.length);
  const copy = new Uint8Array(bytes);
  return Object.assign(() => decode(copy), { bytes: copy.length });
}

export function checkNotRemote(image: unknown): void {
  refuseRemoteUrl(image, 'IMAGE_NOT_FOUND', 'vpsg fetches no image: download it first.');
}

function takePicture(image: unknown): Taken<Pixels> {
  if (typeof image === 'string' || image instanceof URL) {
    const text = String(image);
    if (/^data:/i.test(text)) {
      const header = /^[^,]{0,200};base64,/i.exec(text)?.[0];
      if (!header) throw new VpsgError('IMAGE_INVALID', 'A data URL must be in base64: data:image/png;base64,...');
      return takeEncoded(Buffer.from(text.slice(header.length), 'base64'));
    }
    if (/^(iVBORw0KGgo|\/9j\/4)/.test(text)) {
      throw new VpsgError('IMAGE_INVALID', 'The image is bare base64. Decode it, or put data:image/png;base64, first.');
    }
    checkNotRemote(image);
    const file = check('image', PATH, image);
    return () => decode(file);
  }
  const bytes = bytesOf(image);
  const taken = bytes ? takeEncoded(bytes) : typeof image === 'object' && image !== null && takeRaw(image);
  if (taken) return taken;
  const kinds = 'ImageData, a NativeImage, a nut.js Image, { data, width, height, format } or { image, bounds }';
  throw wrongType('image', `a path, a file or data URL, encoded bytes, ${kinds}`, image);
}

/** Does the slow part of reading an image, once. `bytes` is the size of the copy that it holds until then. */
export type Taken<T = Frame> = (() => Promise<T>) & { bytes?: number };

/** Checks and copies `input` at once, since callers reuse their buffers. */
export function takeImage(input: unknown): Taken {
  const isPlaced = typeof input === 'object' && input !== null && 'image' in input && !('byteWidth' in input);
  const { image, bounds } = isPlaced ? (input as { image: unknown; bounds?: unknown }) : { image: input };
  if (typeof image === 'object' && image !== null && 'bounds' in image) {
    throw wrongType('An image with bounds', '{ image, bounds }, with the picture under `image`', image);
  }
  const checked = isPlaced ? check('bounds', RECTANGLE, bounds) : undefined;
  const pixels = takePicture(image);
  return Object.assign(async () => new Frame(await pixels(), checked), { bytes: pixels.bytes });
}
