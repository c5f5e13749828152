import assert from 'node:assert/strict';
import sharp from 'sharp';
import { decode } from '../../dist/image/decode.js';

const row = (bytes, channels) =>
  sharp(Buffer.from(bytes), { raw: { width: bytes.length / channels, height: 1, channels } });
const decoded = async (image) => decode(new Uint8Array(await image.toBuffer()));

describe('decoding', () => {
  const colours = [255, 0, 0, 0, 0, 255];
  for (const [what, image, expected] of [
    ['a grey PNG', row([10, 200], 1).toColourspace('b-w').png(), [10, 10, 10, 200, 200, 200]],
    ['grey with alpha', row([10, 255, 10, 0], 2).toColourspace('b-w').png(), [10, 10, 10, 255, 255, 255]],
    ['a 16-bit PNG', row(colours, 3).toColourspace('rgb16').png(), colours],
    ['a palette PNG', row(colours, 3).png({ palette: true }), colours],
    ['an interlaced PNG', row(colours, 3).png({ progressive: true }), colours],
    ['WebP', row(colours, 3).webp({ lossless: true }), colours],
    ['transparency over white', row([255, 0, 0, 0, 0, 0, 255, 255], 4).png(), [255, 255, 255, 0, 0, 255]],
  ]) {
    it(`gives RGB for ${what}`, async () => assert.deepEqual([...(await decoded(image)).data], expected));
  }

  it('turns a picture as its EXIF orientation says', async () => {
    const { width, height, data } = await decoded(row(colours, 3).withMetadata({ orientation: 6 }).png());
    assert.deepEqual([width, height, ...data], [1, 2, ...colours]);
  });
});
