import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { defaultSampler, Locator, pull, VpsgError } from 'vpsg';
import * as electron from 'vpsg/electron';
import { useHub } from './hub.js';
import {
  assertHas,
  assertOn,
  BLUE,
  coded,
  drawn,
  GREEN,
  LOCATION,
  misuse,
  RED,
  SCREEN,
  SIZE,
  TINY,
  useTiny,
} from './support.js';

describe('release 0.1.0: the exports', () => {
  useHub();

  it('can be required as well as imported', () => {
    const required = createRequire(import.meta.url)('vpsg');
    assert.deepEqual([required.Locator, required.pull], [Locator, pull]);
  });

  it('have a VpsgError that a program can make', () => {
    const error = new VpsgError('TIMEOUT', 'Too slow', { cause: 7 });
    assert.ok(error instanceof Error);
    assertHas(error, { name: 'VpsgError', code: 'TIMEOUT', message: 'Too slow', cause: 7 });
  });

  it('have a defaultSampler that takes the best guided score among the plausible candidates', () => {
    // At alpha 0.5 the scores are -1 + 0.5 and -2 + 3. The second is 1/e times as probable as the first.
    const candidates = [
      { token: '1', logProbs: [-1, -1, -1] },
      { token: '2', logProbs: [-2, -4, -8] },
    ];
    const choice = (step) => defaultSampler({ pass: 0, text: '', candidates, ...step });
    assert.equal(choice({ alpha: 0 }), candidates[0]);
    assert.equal(choice({ alpha: 0.5 }), candidates[1]);
    assert.equal(choice({ alpha: 0.5, plausibility: 0.4 }), candidates[0]);
  });

  it("have a pull that gives the tiny model's files", async () => {
    assertHas(await pull('tiny'), TINY);
  });

  it('have a Locator that only open can make', () => {
    assert.throws(() => new Locator({ model: 'tiny' }), TypeError);
  });

  it("are all in 'vpsg/electron' too, whose own refuse to work outside Electron", async () => {
    assert.deepEqual([electron.defaultSampler, electron.pull, electron.VpsgError], [defaultSampler, pull, VpsgError]);
    assert.ok(electron.Locator.prototype instanceof Locator);
    await assert.rejects(electron.Locator.open({ model: 'tiny' }), coded('ENGINE_UNAVAILABLE'));
    for (const options of [undefined, { display: 1, units: 'dip' }, { display: { id: 1 }, units: 'physical' }]) {
      await assert.rejects(electron.captureDisplay(options), coded('ENGINE_UNAVAILABLE'));
    }
  });

  it("check their options in 'vpsg/electron' before they look for Electron", async () => {
    await assert.rejects(electron.Locator.open({ model: 'tiny', threads: 0 }), misuse(RangeError, 'threads'));
    await assert.rejects(electron.captureDisplay({ units: 'inches' }), misuse(RangeError, 'units'));
    await assert.rejects(electron.captureDisplay({ units: 1 }), misuse(TypeError, 'units'));
    await assert.rejects(electron.captureDisplay({ dispaly: 1 }), misuse(TypeError, 'dispaly'));
  });
});

describe('release 0.1.0: a locator', () => {
  const locator = useTiny();

  it('says where it runs, and why not elsewhere', () => {
    const { device } = locator();
    assertHas(device, { backend: 'cpu', name: String });
    assertHas(
      device.passedOver.find(({ backend }) => backend === 'cuda'),
      { reason: String },
    );
  });

  it('locates a target in whole pixels, with every field of a Location', async () => {
    const location = await locator().locate(SCREEN, RED.target);
    assertOn(location, RED);
    assertHas(location, LOCATION);
    assertHas(location.steps[0].candidates[0], { token: String, logProbs: Array });
    assert.ok([location.x, location.y].every(Number.isInteger));
    assert.ok(location.confidence > 0 && location.confidence <= 1);
  });

  it('locates many targets, in their order', async () => {
    const buttons = [RED, BLUE, RED];
    const locations = await locator().locateMany(
      SCREEN,
      buttons.map(({ target }) => target),
    );
    assertHas(locations, [LOCATION, LOCATION, LOCATION]);
    for (const [i, button] of buttons.entries()) assertOn(locations[i], button);
    assert.deepEqual(await locator().locateMany(SCREEN, []), []);
  });

  it('finds what is there, and gives null for what is not', async () => {
    assertOn(await locator().find(SCREEN, BLUE.target), BLUE);
    assert.equal(await locator().find(SCREEN, GREEN.target), null);
  });

  it('captures until a target appears', async () => {
    const frames = [SCREEN, Promise.resolve(SCREEN), drawn('rgb', [GREEN]), drawn('rgb', [GREEN])];
    assertOn(await locator().waitFor(() => frames.shift(), GREEN.target), GREEN);
    assert.deepEqual(frames, []);
  });

  it('answers in the units of the bounds', async () => {
    const bounds = { x: -1000, y: 500, width: 140, height: 112 };
    const location = await locator().locate({ image: SCREEN, bounds }, RED.target);
    assertOn(location, { box: [-915, 570, -875, 595] });
    assertHas(location.passes[0].window, bounds);
  });

  const png = () => readFileSync(SCREEN);
  const FORMATS = ['rgb', 'bgr', 'rgba', 'bgra', 'rgbx', 'bgrx'];
  const PICTURES = {
    'a relative path': () => relative('.', SCREEN),
    'a file URL': () => pathToFileURL(SCREEN),
    'a file URL in a string': () => pathToFileURL(SCREEN).href,
    'a data URL': () => `data:image/png;base64,${png().toString('base64')}`,
    'a Buffer': png,
    'an ArrayBuffer': () => Uint8Array.from(png()).buffer,
    ...Object.fromEntries(FORMATS.map((format) => [`${format} pixels`, () => drawn(format)])),
    'padded rows': () => ({ ...drawn('rgb', undefined, 1000), stride: 1000 }),
    'pixels in an ArrayBuffer, with other keys': () => ({ ...drawn(), data: drawn().data.buffer, channels: 3 }),
    // Over white, 13 less of both colour and alpha is the same colour.
    'premultiplied pixels': () => ({
      ...drawn('rgba'),
      data: drawn('rgba').data.map((byte) => byte - 13),
      premultiplied: true,
    }),
    ImageData: () => ({ ...SIZE, data: Uint8ClampedArray.from(drawn('rgba').data) }),
    'a NativeImage': () => ({
      toBitmap: () => drawn('bgra').data,
      toPNG: png,
      getSize: () => ({ width: 140, height: 112 }),
    }),
    "nut.js's Image": () => ({ ...SIZE, data: drawn('rgbx').data, byteWidth: 1120, bitsPerPixel: 32, colorMode: 1 }),
    "robotjs's Bitmap": () => ({ ...SIZE, image: drawn('bgrx').data, byteWidth: 1120, bitsPerPixel: 32 }),
  };
  for (const [kind, picture] of Object.entries(PICTURES)) {
    it(`sees the same screenshot in ${kind}`, async () => {
      const location = await locator().locate(picture(), RED.target, { guidance: false });
      assertOn(location, RED);
      assertHas(location.steps, (await locator().locate(SCREEN, RED.target, { guidance: false })).steps);
    });
  }

  for (const method of ['close', Symbol.asyncDispose]) {
    it(`rejects running and later calls with CLOSED after ${String(method)}, which is safe twice`, async () => {
      const own = await Locator.open({ model: 'tiny' });
      const running = assert.rejects(own.locate(SCREEN, RED.target), coded('CLOSED'));
      await Promise.all([own[method](), own[method](), running]);
      await assert.rejects(own.find(SCREEN, RED.target), coded('CLOSED'));
    });
  }
});
