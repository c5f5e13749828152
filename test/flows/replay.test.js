import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { Locator } from 'vpsg';
import { scratch } from '../support/files.js';
import { film, useClock, withNoModel } from '../support/films.js';
import { boxOf, page, put, solid, text } from '../support/pages.js';
import { clock, GREEN, RED, shifted } from '../support/screens.js';
import { assertInside, scripted, useTiny, vpsgError, withTiny } from '../support/tiny.js';
import { workOf } from '../support/work.js';

const TARGET = 'the red button';
const BUTTON = [RED, 200, 100];
const OTHER = [GREEN, 300, 180];
const screen = (title = 'Order 7', ...pieces) => page(448, 252, BUTTON, OTHER, [text(title), 20, 20], ...pieces);
const WITHOUT = page(448, 252, OTHER);
const CARET = [solid(1, 18, [0, 0, 0]), 100, 200];

describe('replay', () => {
  const tiny = useTiny();
  let bare;
  let options;
  let only;
  before(async () => {
    bare = await Locator.open();
  });
  after(() => bare.close());
  beforeEach(() => {
    options = { guidance: false, interval: 0, replay: join(scratch(), 'new folder', 'flow') };
    only = { ...options, replayMode: 'only' };
  });
  const answers = () => readdirSync(join(options.replay, 'answers'));

  it('gives every kind of answer again, on a locator with no model', async () => {
    const calls = (locator, given) =>
      Promise.all([
        locator.locate(screen(), TARGET, given),
        locator.findMany(screen(), ['the blue button', TARGET], given),
        locator.findAll(screen(), 'the green button', given),
        locator.ask(screen(), 'the green button', given),
        locator.waitFor(() => screen('Order 8'), TARGET, given),
        locator.waitUntilGone(() => WITHOUT, TARGET, given),
        locator.prepare(screen(), given),
      ]);
    const lean = (results) =>
      JSON.parse(
        JSON.stringify(results, (key, value) => (/^(passes|steps|timings|replayed)$/.test(key) ? undefined : value)),
      );
    const first = await calls(tiny(), options);
    const second = await calls(bare, only);
    assert.deepEqual(lean(second), lean(first));
    const [located, [absent, found], [green], reply, waited] = second;
    for (const point of [located, found, waited]) assertInside(point, boxOf(BUTTON));
    assertInside(green, boxOf(OTHER));
    assert.deepEqual([absent, reply.yes], [null, true]);
    assert.ok([located, found, green, reply, waited].every(({ replayed }) => replayed === true));
    assert.deepEqual(readdirSync(options.replay), ['answers']);
  });

  it('asks the model after any change, and then knows both pictures', async () => {
    const scrolled = page(448, 252, ...shifted([BUTTON, OTHER], 0, -40));
    for (const image of [screen(), screen('Order 1'), scrolled]) {
      assert.equal((await tiny().find(image, TARGET, options)).replayed, undefined);
    }
    assertInside(await bare.find(screen(), TARGET, options), boxOf(BUTTON));
    assertInside(await bare.find(scrolled, TARGET, options), boxOf([RED, 200, 60]));
  });

  it('files an answer under its call, target, prompt, threshold and limit, and not under the way of searching', async () => {
    await tiny().locate(screen(), TARGET, options);
    await assert.rejects(bare.find(screen(), TARGET, only), vpsgError('REPLAY_MISS', "find 'the red button'"));
    await assert.rejects(bare.waitFor(screen, TARGET, only), vpsgError('REPLAY_MISS'));
    await tiny().find(screen(), TARGET, options);
    await tiny().findAll(screen(), TARGET, options);
    for (const other of [{ prompt: { user: 'Click {target}' } }, { threshold: 0.6 }]) {
      await assert.rejects(bare.find(screen(), TARGET, { ...only, ...other }), vpsgError('REPLAY_MISS'));
    }
    await assert.rejects(bare.find(screen(), 'The red button', only), vpsgError('REPLAY_MISS'));
    await assert.rejects(bare.findAll(screen(), TARGET, { ...only, limit: 1 }), vpsgError('REPLAY_MISS'));
    assert.ok((await bare.waitFor(screen, TARGET, { ...only, guidance: true, zoom: 2, timeout: 9000 })).replayed);
  });

  it('follows a window that is given as the region, in the units of new bounds', async () => {
    const desktop = (x, y, noise) => {
      const image = page(900, 500, [text(noise), 5, 5]);
      put(image, screen(), x, y);
      return image;
    };
    const first = await tiny().find(desktop(40, 30, 'a'), TARGET, {
      ...options,
      region: { x: 40, y: 30, width: 448, height: 252 },
    });
    const image = { image: desktop(400, 200, 'b'), bounds: { x: -900, y: 0, width: 900, height: 500 } };
    const second = await bare.find(image, TARGET, { ...only, region: { x: -500, y: 200, width: 448, height: 252 } });
    assert.deepEqual([second.x, second.y], [first.x - 40 - 500, first.y - 30 + 200]);
  });

  it('overlooks what the option or the capture ignores, and not one pixel beside it', async () => {
    const ignore = [{ x: 370, y: 4, width: 72, height: 14 }];
    const ticking = (second, ...more) => screen('Order 7', [clock(second), 370, 4], ...more);
    await tiny().find(ticking(0), TARGET, { ...options, ignore });
    assert.ok((await bare.find(ticking(77), TARGET, { ...only, ignore })).replayed);
    assert.ok((await bare.find({ image: ticking(78), ignore }, TARGET, only)).replayed);
    const beside = ticking(0, [solid(1, 1, [0, 0, 0]), 369, 4]);
    await assert.rejects(bare.find(beside, TARGET, { ...only, ignore }), vpsgError('REPLAY_MISS'));
  });

  it('forgives a caret and faint noise only where it has stored the picture', async () => {
    const faint = { ...screen(), data: screen().data.map((value) => Math.max(0, value - 4)) };
    await tiny().find(screen(), TARGET, options);
    await assert.rejects(bare.find(faint, TARGET, only), vpsgError('REPLAY_MISS', 'replayFrames'));
    await bare.find(screen(), TARGET, { ...options, replayFrames: true });
    for (const image of [faint, screen('Order 7', CARET)]) {
      assertInside(await bare.find(image, TARGET, { ...options, replayFrames: true }), boxOf(BUTTON));
    }
    assert.equal(answers().length, 1);
  });

  it('says where a picture differs from the nearest, and carries it, cropped and painted', async () => {
    const placed = (image) => ({ image, bounds: { x: 0, y: 0, width: 224, height: 126 } });
    const view = { region: { x: 5, y: 0, width: 200, height: 120 }, ignore: [{ x: 5, y: 0, width: 2, height: 1 }] };
    for (const image of [screen(), WITHOUT])
      await tiny().find(placed(image), TARGET, { ...options, ...view, replayFrames: true });
    const spotted = screen('Order 7', [solid(6, 4, [0, 0, 0]), 100, 60]);
    const error = await bare.find(placed(spotted), TARGET, { ...only, ...view }).catch((thrown) => thrown);
    vpsgError('REPLAY_MISS', 'x: 50, y: 30, width: 3, height: 2')(error);
    assert.deepEqual(error.changed, [{ x: 50, y: 30, width: 3, height: 2 }]);
    const { data, info } = await sharp(error.frame).raw().toBuffer({ resolveWithObject: true });
    assert.deepEqual([info.width, info.height, data[0], data[3 * 3], data[3 * 4]], [400, 240, 128, 128, 255]);
    assert.doesNotMatch(JSON.stringify(error), /Buffer/);
  });

  it('says that a picture has another size', async () => {
    await tiny().find(screen(), TARGET, options);
    await assert.rejects(bare.find(page(896, 504), TARGET, only), vpsgError('REPLAY_MISS', /896x504.*448x252/));
  });

  it("writes nothing under 'read', and does not ask a model that it has under 'only'", async () => {
    assertInside(await tiny().find(screen(), TARGET, { ...options, replayMode: 'read' }), boxOf(BUTTON));
    await withNoModel(() => assert.rejects(tiny().find(screen(), TARGET, only), vpsgError('REPLAY_MISS')));
    assert.equal(existsSync(options.replay), false);
    await assert.rejects(tiny().find(screen(), TARGET, { replayMode: 'only' }), /needs the option replay/);
  });

  it('warns again of what the recorded search warned of', async () => {
    const warnings = [];
    const astray = { ...options, limit: 1, threshold: 0, sampler: scripted('0, 0]') };
    await withTiny({ onWarning: (message) => warnings.push(message) }, async (locator) => {
      await locator.findAll(screen(), TARGET, astray);
      const said = warnings.splice(0);
      assert.match(said.join(), /may be missing/);
      await withNoModel(() => locator.findAll(screen(), TARGET, astray));
      assert.deepEqual(warnings, said);
    });
  });

  describe('in a wait', () => {
    const time = useClock();
    const loading = (ms) => page(448, 252, [clock(ms / 250), 100, 100]);

    it('stores only the frame that it ended on', async () => {
      await tiny().waitFor(time.paced(film([WITHOUT, screen('Order 1'), screen()])), TARGET, options);
      assert.equal(answers().length, 1);
      assertInside(await bare.find(screen(), TARGET, only), boxOf(BUTTON));
    });

    it('stores no area that it has forgiven', async () => {
      const ticking = (ms) => screen('Order 7', [clock(ms / 250), 370, 4]);
      let seenAt;
      const onProgress = () => (seenAt = time.now);
      await tiny().waitFor(time.paced(ticking), TARGET, { ...options, onProgress, replayFrames: true });
      assert.ok((await bare.find(ticking(seenAt), TARGET, only)).replayed);
      await assert.rejects(bare.find(ticking(time.now), TARGET, only), vpsgError('REPLAY_MISS'));
    });

    it('holds out for a recorded frame for 3 s, and then asks the model', async () => {
      await tiny().find(screen(), TARGET, options);
      const capture = (until) => time.paced((ms) => (ms < until ? loading(ms) : screen()));
      assert.ok((await withNoModel(() => tiny().waitFor(capture(3000), TARGET, options))).replayed);
      time.now = 0;
      const { encodes } = await workOf(() => tiny().waitFor(capture(3250), TARGET, options));
      assert.equal(encodes, 1);
    });

    it("holds out until its timeout under 'only', or with no model", async () => {
      await tiny().findMany(screen(), [TARGET, 'the blue button'], options);
      const late = time.paced((ms) => (ms < 20_000 ? loading(ms) : screen()));
      assert.ok((await bare.waitFor(late, TARGET, only)).replayed);
      time.now = 0;
      await bare.waitUntilGone(late, 'the blue button', only);
      time.now = 0;
      await assert.rejects(bare.waitFor(time.paced(loading), TARGET, only), vpsgError('REPLAY_MISS'));
      assert.ok(time.now >= 30_000);
      time.now = 0;
      assert.ok((await bare.waitFor(late, TARGET, options)).replayed);
      await assert.rejects(bare.waitFor(time.paced(loading), TARGET, options), vpsgError('MODEL_NEEDED', TARGET));
    });

    it('does not confirm a recorded point on another picture', async () => {
      await tiny().find(screen(), TARGET, options);
      const capture = time.paced(film([screen(), screen('Order 1')]));
      await assert.rejects(bare.waitFor(capture, TARGET, only), vpsgError('REPLAY_MISS'));
    });

    it('runs out of time again on a picture on which it did so', async () => {
      for (const [locator, given] of [
        [tiny(), options],
        [bare, only],
      ]) {
        await assert.rejects(
          locator.waitFor(() => WITHOUT, TARGET, { ...given, timeout: 0 }),
          { code: 'TIMEOUT', state: 'absent' },
        );
        await assert.rejects(locator.waitUntilGone(screen, TARGET, { ...given, timeout: 0 }), {
          code: 'TIMEOUT',
          state: 'present',
        });
      }
    });

    it('stores nothing for a last capture that the model has not seen', async () => {
      const capture = film([screen(), page(448, 252)]);
      await assert.rejects(tiny().waitUntilGone(capture, TARGET, { ...options, timeout: 700 }), vpsgError('TIMEOUT'));
      await assert.rejects(bare.find(page(448, 252), TARGET, only), vpsgError('REPLAY_MISS'));
    });
  });
});
