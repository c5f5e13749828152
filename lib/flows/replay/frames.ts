// Reads the pictures that `replayFrames` has stored.
import { existsSync } from 'node:fs';
import { imageSize } from 'image-size';
import { readLimited } from '../../base/files.js';
import { areaOf } from '../../base/geometry.js';
import { decode } from '../../image/decode.js';
import { Frame } from '../../image/frame.js';
import type { Stored } from './answer.js';
import type { Folder } from './folder.js';

type Picture = NonNullable<Stored['picture']>;

/** Gives undefined if the picture was not stored, and throws if the file is not that picture. */
export async function storedFrame(folder: Folder, picture: Picture): Promise<Frame | undefined> {
  const file = folder.framePath(picture.digest);
  if (!existsSync(file)) return undefined;
  try {
    // A PNG is at most a little larger than its pixels, at 16 bits a channel and with alpha.
    const bytes = await readLimited(file, Math.ceil((8 * areaOf(picture)) / 2 ** 20) + 1);
    // The size is checked first, because a small file can unpack to gigabytes.
    const { width, height } = imageSize(bytes);
    const frame = width === picture.width && height === picture.height && new Frame(await decode(bytes));
    if (frame && (await frame.digest()) === picture.digest) return frame;
    throw new RangeError('it is not the picture that was recorded');
  } catch (cause) {
    throw new Error(`${file} was passed over: ${(cause as Error).message.replace(/\.$/, '')}. Delete it.`, { cause });
  }
}
