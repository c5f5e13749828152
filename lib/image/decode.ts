import { readFile } from 'node:fs/promises';
import { show, VpsgError } from '../base/errors.js';
import { fileSize } from '../base/files.js';
import { checkLength, checkSize, type Pixels } from './pixels.js';

const ADVICE = 'Use a whole PNG, JPEG, WebP, GIF, TIFF or AVIF image.';
/** How each of those begins. sharp reads more, but an SVG can keep it busy for ever, and nothing can stop it. */
const SIGNATURE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are the formats' own bytes
  /^(\x89PNG\r\n\x1a\n|\xff\xd8\xff|RIFF.{4}WEBP|GIF8[79]a|II[*+]\0|MM\0[*+]|\0\0..ftyp.{0,100}avi[fs])/s;

function causeOf(start: string): string {
  const png = start.indexOf('\x89PNG');
  if (png > 0) return `it has ${show(start.slice(0, png).trim())} before its PNG. Keep that text out of the capture`;
  if (png === 0) return 'its line ends were changed on the way, as `adb shell` does. Pass it on as binary';
  if (start.includes('P\0N\0G\0')) return "it was saved as UTF-16 text, as PowerShell's > does. Pass it on as binary";
  return `it begins with ${show(start.slice(0, 24))}, which is an unsupported image format`;
}

function checkFormat(name: string, bytes: Uint8Array): void {
  const start = Buffer.from(bytes.subarray(0, 4096)).toString('latin1');
  if (SIGNATURE.test(start)) return;
  throw new VpsgError('IMAGE_INVALID', `${name} cannot be decoded: ${causeOf(start)}. ${ADVICE}`);
}

/** Gives the picture as a viewer shows it: upright, in sRGB, over white. */
async function withSharp(name: string, bytes: Uint8Array): Promise<Pixels> {
  // Loaded late: raw pixels have no use for it, and under Electron on Linux it may crash.
  const { default: sharp } = await import('sharp').catch(({ message }: Error) => {
    throw new VpsgError('ENGINE_UNAVAILABLE', `sharp, which decodes images, did not load: ${message}`);
  });
  try {
    const image = sharp(bytes, { autoOrient: true, failOn: 'error', limitInputPixels: false });
    checkSize(name, await image.metadata());
    const flat = image.flatten({ background: 'white' }).toColourspace('srgb').raw();
    // sharp's toUint8Array would copy the pixels on the main thread.
    const { data: buffer, info } = await flat.toBuffer({ resolveWithObject: true });
    const data = new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
    return { data, width: info.width, height: info.height, stride: 3 * info.width };
  } catch (error) {
    if (error instanceof VpsgError) throw error;
    throw new VpsgError('IMAGE_INVALID', `${name} cannot be decoded (${(error as Error).message.trim()}). ${ADVICE}`);
  }
}

// Read here: given a path, libvips may answer from its cache after the file has changed.
async function read(file: string): Promise<Uint8Array> {
  checkLength(file, await fileSize(file, 'IMAGE_NOT_FOUND'));
  return readFile(file);
}

/** Decodes a file, or bytes that the caller gives up. */
export async function decode(source: string | Uint8Array): Promise<Pixels> {
  const [name, bytes] = typeof source === 'string' ? [source, await read(source)] : ['The image', source];
  checkFormat(name, bytes);
  const electron = process.versions.electron ? await import('./electron-decode.js') : undefined;
  return (await electron?.decodeInElectron(name, bytes)) ?? withSharp(name, bytes);
}
