import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { Locator } from 'vpsg';
import { fixture, readJson, TINY_MODEL, TINY_PROJECTOR } from './support/files.js';
import { altered, smallQwen } from './support/gguf.js';
import { byPass, scene } from './support/scenes.js';
import { assertInside, assertUsable, flat, PAGE, pages, RED, useTiny, vpsgError, withTiny } from './support/tiny.js';
import { workOf } from './support/work.js';

const BOX = [200, 100, 290, 140];
const [empty, shown] = [scene(448, 252, { blue: [20, 20, 110, 60] }), scene(448, 252, { red: BOX })];

describe('find', () => {
  const tiny = useTiny();

  it('gives the buttons of real pages, and null for the colours that they lack', async () => {
    for (const page of new Set(pages.slice(0, 9).map(({ image }) => image))) {
      for (const colour of ['red', 'green', 'blue', 'pink']) {
        const target = `the ${colour} button`;
        const { box } = pages.find((each) => each.image === page && each.target === target) ?? {};
        const found = await tiny().find(page, target, { guidance: false });
        if (box) assertInside(found, box);
        else assert.equal(found, null, `${page} ${target}`);
      }
    }
  });

  it('costs only text on a screenshot that it has seen, and no shuffled route for a no', async () => {
    await tiny().locate(PAGE, RED.target);
    assert.deepEqual(await workOf(() => tiny().find(PAGE, RED.target)), { encodes: 0, routes: 0 });
    assert.deepEqual(await workOf(() => tiny().find(empty, RED.target)), { encodes: 1, routes: 1 });
  });

  it('takes any reply for a yes with a threshold of 0', async () => {
    assert.notEqual(await tiny().find(empty, RED.target, { threshold: 0 }), null);
    assert.equal(await tiny().find(empty, RED.target, { threshold: 0.01 }), null);
  });

  it('asks the question that it is given', async () => {
    assert.ok(await tiny().find(empty, RED.target, { prompt: { question: 'the blue button' } }));
  });

  it('does not take a target that is too small for the first view for an absent one', () =>
    withTiny({ maxImageTokens: 48 }, async (starved) => {
      // In a corner, and across the middle, where quarters would meet.
      for (const box of [
        [2300, 1300, 2380, 1334],
        [1240, 703, 1320, 737],
      ]) {
        const image = scene(2560, 1440, { red: box });
        assert.equal(await starved.find(image, RED.target, { zoom: 0 }), null);
        assertInside(await starved.find(image, RED.target), box);
      }
    }));

  it('starts from the tile that shows the target, which is 55% a side and counts as a zoom', () =>
    withTiny({ maxImageTokens: 48 }, async (starved) => {
      const image = scene(2570, 1450, { red: [2300, 1300, 2380, 1334] });
      const { passes } = await starved.find(image, RED.target, { zoom: 1, guidance: false });
      assert.deepEqual(
        passes.map(({ window }) => window),
        [{ x: 1156, y: 652, width: 1414, height: 798 }],
      );
    }));

  it('is undecided when the model says neither yes nor no, and locate still zooms', () =>
    withTiny({ ...smallQwen(), maxImageTokens: 4 }, async (random) => {
      const image = flat(400, 400);
      await assert.rejects(random.find(image, 'Close the dialog'), vpsgError('UNDECIDED', 'Close the dialog', '0%'));
      const { passes } = await random.locate(image, 'it', { guidance: false });
      assert.ok(passes.length > 1 && passes.every(({ lost }) => !lost));
    }));
});

describe('the share of yes', () => {
  // fixtures/shares.py got them from Transformers. Rounding moves one by up to 0.016.
  const cases = readJson(fixture('shares.json'));
  const WITHIN = 0.03;
  const tiny = useTiny();
  const find = (locator, { image, target }, threshold) => locator.find(fixture(image), target, { threshold });

  async function assertShare(locator, given, share) {
    assert.notEqual(await find(locator, given, share - WITHIN), null, `it is under ${share}`);
    assert.equal(await find(locator, given, share + WITHIN), null, `it is over ${share}`);
  }

  /** A model that finds each of `tokens` exactly as likely as 'Yes'. */
  function withTwinsOfYes(tokens, work) {
    const model = altered(TINY_MODEL, ({ values, tensors }) => {
      const { data, shape } = tensors.get('output.weight');
      const row = (token) => 2 * shape[0] * values.get('tokenizer.ggml.tokens').value.items.indexOf(token);
      for (const token of tokens) data.copy(data, row(token), row('Yes'), row('Yes') + 2 * shape[0]);
    });
    return withTiny({ model, projector: TINY_PROJECTOR }, work);
  }

  for (const given of cases) {
    it(`is ${given.share} for ${given.target} in ${basename(given.image)}, as in Transformers`, () =>
      assertShare(tiny(), given, given.share));
  }

  it('must be a half by default', async () => {
    for (const given of cases) assert.equal((await find(tiny(), given)) !== null, given.share >= 0.5, given.target);
  });

  const [likely, even] = [0.8395, 0.4224].map((wanted) => cases.find(({ share }) => share === wanted));

  it("must be a half for a zoom to lose the target, and is each target's own", async () => {
    // The second window is the top left quarter, which has none of these buttons.
    const options = { zoom: 1, guidance: false, sampler: byPass('0, 0]', '200, 99]') };
    const found = await tiny().locateMany(fixture(even.image), ['a pink button', even.target, likely.target], options);
    assert.deepEqual(
      found.map(({ passes }) => passes[1].lost),
      [undefined, undefined, true],
    );
  });

  it('adds up the spellings of yes', () =>
    // 3 * 0.4224 against 0.5776.
    withTwinsOfYes(['yes', 'ĠYes'], (locator) => assertShare(locator, even, 0.687)));

  it('leaves other words out, until they have more than half of the probability', () =>
    withTwinsOfYes(['x', 'z'], async (locator) => {
      // Yes and no have 1 / (1 + 2 * share) between them: 54% here, and 37% below.
      await assertShare(locator, even, even.share);
      await assert.rejects(find(locator, likely), vpsgError('UNDECIDED', / 3[67]% /));
    }));
});

describe('waitFor', () => {
  const tiny = useTiny();
  afterEach(() => assertUsable(tiny()));
  const never = () => new Promise(() => {});

  it('captures until the target appears, with no model work on an unchanged frame', () =>
    withTiny({ cacheBytes: 0 }, async (forgetful) => {
      const frames = [empty, empty, { ...empty, data: empty.data.slice() }, shown, shown];
      const wait = async () =>
        assertInside(await forgetful.waitFor(async () => frames.shift(), RED.target, { interval: 1 }), BOX);
      assert.equal((await workOf(wait)).encodes, 2);
      assert.deepEqual(frames, []);
    }));

  it('sees a change in a buffer that the capture reuses', async () => {
    const reused = { ...empty, data: empty.data.slice() };
    let captures = 0;
    const capture = () => {
      if (++captures === 3) reused.data.set(shown.data);
      return reused;
    };
    assertInside(await tiny().waitFor(capture, RED.target, { interval: 0 }), BOX);
  });

  it('looks again when the same pixels have moved into the region', async () => {
    const frames = [0, 200].map((x) => ({ image: shown, bounds: { x, y: 0, width: 448, height: 252 } }));
    const options = { region: { x: 320, y: 0, width: 280, height: 252 }, interval: 0, timeout: 20_000 };
    const capture = () => (frames.length > 1 ? frames.shift() : frames[0]);
    assertInside(await tiny().waitFor(capture, RED.target, options), [400, 100, 490, 140]);
  });

  it('times out, even while a capture hangs, and then captures no more', async () => {
    let captures = 0;
    const capture = () => ++captures && empty;
    await assert.rejects(
      tiny().waitFor(capture, RED.target, { timeout: 300, interval: 5 }),
      vpsgError('TIMEOUT', '300 ms'),
    );
    const before = captures;
    await assert.rejects(tiny().waitFor(never, RED.target, { timeout: 50 }), vpsgError('TIMEOUT', 'raise timeout'));
    assert.equal(captures, before);
  });

  it('looks once with a timeout of 0', async () => {
    assertInside(await tiny().waitFor(() => shown, RED.target, { timeout: 0 }), BOX);
    await assert.rejects(
      tiny().waitFor(() => empty, RED.target, { timeout: 0 }),
      vpsgError('TIMEOUT', 'not there at the last look'),
    );
  });

  it('leaves the locator free meanwhile, and ends with its signal or a close', async () => {
    const locator = await Locator.open({ model: 'tiny' });
    const controller = new AbortController();
    const options = { timeout: Infinity, interval: 1e6 };
    const aborted = locator.waitFor(() => empty, RED.target, { ...options, signal: controller.signal });
    const closed = assert.rejects(locator.waitFor(never, RED.target, options), vpsgError('CLOSED'));
    await assertUsable(locator);
    controller.abort('enough');
    await assert.rejects(aborted, (reason) => reason === 'enough');
    await Promise.all([locator.close(), closed]);
  });

  it("passes on a capture's error, and names what is no capture", async () => {
    const cause = new Error('no display');
    await assert.rejects(
      tiny().waitFor(() => Promise.reject(cause), 'it'),
      (error) => error === cause,
    );
    await assert.rejects(tiny().waitFor(shown, 'it'), { name: 'TypeError', message: /^capture must be a function/ });
    await assert.rejects(
      tiny().waitFor(() => {}, 'it'),
      { name: 'TypeError', message: /^capture's result must be/ },
    );
  });
});
