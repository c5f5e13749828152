import { types } from 'node:util';
import { integer, oneOf, outOfRange, path, wrongType } from '../arguments.js';
import { decode } from './decode.js';
import { checkLength, checkSize, type Pixels } from './pixels.js';

export interface RawImage {
  data: Uint8Array | Uint8ClampedArray | ArrayBuffer;
  width: number;
  height: number;
  format: 'rgb';
  /** Bytes from one row to the next. Default: `3 * width`. */
  stride?: number;
}

/** A path, a file URL, the bytes of an encoded image, or raw pixels. */
export type ImageInput = string | URL | Uint8Array | ArrayBuffer | RawImage;

function bytesOf(value: unknown): Uint8Array | undefined {
  if (types.isAnyArrayBuffer(value)) return new Uint8Array(value);
  if (!types.isUint8Array(value) && !types.isUint8ClampedArray(value)) return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

function copyRaw(image: Partial<Record<keyof RawImage, unknown>>): Pixels {
  const data = bytesOf(image.data);
  if (!data) throw wrongType('image.data', 'a Buffer, a Uint8Array or an ArrayBuffer', image.data);
  oneOf('image.format', image.format, ['rgb']);
  const width = integer('image.width', image.width, 1, 2 ** 31);
  const height = integer('image.height', image.height, 1, 2 ** 31);
  checkSize('The image', { width, height });

  const row = 3 * width;
  const stride = image.stride === undefined ? row : integer('image.stride', image.stride, row, 2 ** 31 - 1);
  // The last row needs no padding. With no stride, spare bytes mean padded rows or a fourth channel.
  const needed = stride * (height - 1) + row;
  if (image.stride === undefined ? data.length !== needed : data.length < needed) {
    const expected = `${needed} bytes long for ${width}x${height} RGB with a stride of ${stride}`;
    throw outOfRange('image.data', expected, data.length);
  }
  return { data: data.slice(0, needed), width, height, stride };
}

/** Checks and copies `image` at once, since callers reuse their buffers. The function returned does the slow part. */
export function takeImage(image: unknown): () => Promise<Pixels> {
  if (typeof image === 'string' || image instanceof URL) {
    const file = path('image', image);
    return () => decode(file);
  }
  const bytes = bytesOf(image);
  if (bytes) {
    checkLength('The image', bytes.length);
    const copy = bytes.slice();
    return () => decode(copy);
  }
  if (typeof image === 'object' && image !== null && 'data' in image) {
    const pixels = copyRaw(image);
    return async () => pixels;
  }
  throw wrongType('image', "a path, a file URL, encoded bytes or { data, width, height, format: 'rgb' }", image);
}
