import assert from 'node:assert/strict';
import sharp from 'sharp';
import { takeImage } from '../../dist/image/input.js';
import { fc } from '../support/property.js';
import { scene } from '../support/scenes.js';
import { flat, PAGE, scripted, useTiny, withTiny } from '../support/tiny.js';

const rgbOf = async (image) => [...(await takeImage(image)()).pixels.data];
const pixel = (format, bytes, more) => ({ data: Uint8Array.from(bytes), width: 1, height: 1, format, ...more });

describe('raw pixels', () => {
  const grab = {
    data: Buffer.of(0x33, 0x22, 0x11, 0),
    width: 1,
    height: 1,
    channels: 4,
    bitsPerPixel: 32,
    byteWidth: 4,
  };

  for (const [what, image, rgb] of [
    ['BGRX', pixel('bgrx', [0x33, 0x22, 0x11, 0]), [0x11, 0x22, 0x33]],
    ['transparent RGBA', pixel('rgba', [255, 0, 0, 0]), [255, 255, 255]],
    ['premultiplied BGRA', pixel('bgra', [0, 0, 128, 128], { premultiplied: true }), [255, 127, 127]],
    ['colours past their alpha', pixel('rgba', [255, 9, 0, 10], { premultiplied: true }), [255, 254, 245]],
    ['ImageData', { data: Uint8ClampedArray.of(255, 0, 0, 128), width: 1, height: 1 }, [255, 127, 127]],
    ["nut.js's Image", { ...grab, colorMode: 0, hasAlphaChannel: true }, [0x11, 0x22, 0x33]],
    ['that after toRGB()', { ...grab, colorMode: 1 }, [0x33, 0x22, 0x11]],
    ['that with 24 bits and a padded row', { ...grab, bitsPerPixel: 24, channels: 3 }, [0x11, 0x22, 0x33]],
    ["robotjs's Bitmap", { image: grab.data, width: 1, height: 1, byteWidth: 4 }, [0x11, 0x22, 0x33]],
  ]) {
    it(`are read from ${what}`, async () => assert.deepEqual(await rgbOf(image), rgb));
  }

  it('come out as sharp shows them over white, in any format, stride and offset', () => {
    const formats = fc.constantFrom('rgb', 'bgr', 'rgba', 'bgra', 'rgbx', 'bgrx');
    const side = fc.integer({ min: 1, max: 6 });
    const bytes = fc.uint8Array({ minLength: 200, maxLength: 200 });
    const check = async (format, width, height, padding, offset, noise) => {
      const stride = format.length * width + padding;
      const data = noise.subarray(offset, offset + stride * height - padding);
      const rgba = Uint8Array.from({ length: 4 * width * height }, (_, i) => {
        const [at, channel] = [Math.floor(i / 4), format.indexOf('rgba'[i % 4])];
        return channel < 0 ? 255 : data[Math.floor(at / width) * stride + (at % width) * format.length + channel];
      });
      const expected = await sharp(rgba, { raw: { width, height, channels: 4 } })
        .flatten({ background: 'white' })
        .raw()
        .toBuffer();
      const untouched = noise.slice();
      const rgb = await rgbOf({ data, width, height, format, stride });
      assert.equal(rgb.length, expected.length);
      // sharp rounds a blend down.
      assert.ok(rgb.every((value, i) => value === expected[i] || (format[3] === 'a' && value === expected[i] + 1)));
      assert.deepEqual(noise, untouched);
    };
    return fc.assert(fc.asyncProperty(formats, side, side, fc.nat(5), fc.nat(9), bytes, check));
  });

  it('are refused if the buffer is short, or the format is not said', () => {
    const short = { data: new Uint8Array(27), width: 3, height: 2, format: 'bgrx', stride: 16 };
    assert.throws(() => takeImage(short), /28 bytes long for 3x2 BGRX with a stride of 16, got 27/);
    assert.throws(() => takeImage(pixel(undefined, [1, 2, 3, 4])), /image.format must be 'rgb' or/);
  });

  it('have the size of the bitmap in a NativeImage of any scale', () => {
    const side = fc.integer({ min: 1, max: 120 });
    const check = async (width, height, scale) => {
      const png = await sharp({ create: { width, height, channels: 3, background: 'red' } })
        .png()
        .toBuffer();
      const image = {
        getSize: () => ({ width: Math.floor(width / scale), height: Math.floor(height / scale) }),
        toBitmap: () => Buffer.alloc(4 * width * height),
        toPNG: () => png,
      };
      const { pixels } = await takeImage(image)();
      assert.deepEqual([pixels.width, pixels.height], [width, height]);
    };
    return fc.assert(fc.asyncProperty(side, side, fc.constantFrom(1, 1.25, 1.5, 2, 3), check), {
      examples: [
        [4, 4, 2],
        [101, 100, 2],
        [100, 101, 2],
      ],
    });
  });
});

describe('an image with bounds', () => {
  const tiny = useTiny({ maxImageTokens: 8192 });
  const left = { x: -1280, y: -200, width: 1280, height: 720 };

  // Each answer is the pixel named, in the view's units.
  for (const [size, bounds, region, answer, point] of [
    [[2880, 1800], { x: 0, y: 0, width: 1440, height: 900 }, undefined, '2003, 996]', [1000, 500]], // (2000, 1000)
    [[1920, 1080], { x: 0, y: 0, width: 1536, height: 864 }, undefined, '1509, 1011]', [1200, 800]], // (1500, 1000)
    [[1920, 1080], left, undefined, '302, 152]', [-1080, -100]], // (300, 150)
    [[1920, 1080], left, { x: -1180, y: -160, width: 224, height: 112 }, '150, 90]', [-1080, -100]],
  ]) {
    it(`maps ${size.join('x')} to (${point})${region ? ' through a region' : ''}`, async () => {
      const options = { region, guidance: false, zoom: 0, sampler: scripted(answer) };
      const { x, y } = await tiny().locate({ image: flat(...size), bounds }, 'it', options);
      assert.deepEqual([x, y], point);
    });
  }

  it('is refused if the bounds are missing, empty or beside the pixels', () => {
    assert.throws(() => takeImage({ image: PAGE }), /bounds must be \{ x, y, width, height \}/);
    assert.throws(() => takeImage({ image: PAGE, bounds: { ...left, width: 0 } }), /bounds.width/);
    assert.throws(() => takeImage({ ...flat(2, 2), bounds: left }), /the picture under `image`/);
  });
});

describe('onWarning', () => {
  it('names the likely cause of a blank frame and of a thumbnail, and of nothing else', () => {
    const warnings = [];
    return withTiny({ onWarning: (message) => warnings.push(message) }, async (locator) => {
      const heard = async (image) => {
        await locator.locate(image, 'it', { guidance: false, zoom: 0 });
        return warnings.splice(0).join('|');
      };
      assert.match(await heard(flat(300, 200, 0)), /^The image is blank[^|]*Screen Recording[^|]*$/);
      assert.match(await heard(scene(90, 60, { blue: [0, 0, 90, 60] })), /blank/);
      assert.match(await heard(scene(150, 84, { red: [0, 0, 9, 9] })), /^The image is 150x84[^|]*thumbnailSize[^|]*$/);
      assert.equal(await heard(scene(300, 200, { red: [299, 199, 300, 200] })), '');
      assert.equal(await heard(PAGE), '');
    });
  });
});
