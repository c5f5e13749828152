// "A page" is white, with real buttons on it.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Engine } from '../../dist/engine/engine.js';
import { fixture, readJson, scratch, TINY_MODEL, TINY_PROJECTOR } from '../support/files.js';
import { smallQwen } from '../support/gguf.js';
import { boxOf, page, solid } from '../support/pages.js';
import { byPass, COLOURS, scene } from '../support/scenes.js';
import { CYAN, GREEN, RED, YELLOW } from '../support/screens.js';
import { assertInside, flat, RED as ON_PAGE, PAGE, scripted, useTiny, vpsgError, withTiny } from '../support/tiny.js';
import { workOf } from '../support/work.js';

const BARE = solid(90, 36, COLOURS.red);
const PLAIN = { guidance: false };

describe('find, when the closer look says no', () => {
  const tiny = useTiny({ maxImageTokens: 100 });
  const button = [RED, 900, 460];
  /** The first pass points at the top left, far from the button, and the others are the model's own. */
  const astray = (step) =>
    step.pass === 0
      ? scripted('20, 20]')(step)
      : step.candidates.reduce((a, b) => (b.logProbs[0] > a.logProbs[0] ? b : a));

  it('settles on the target, where only the first point was wrong', async () => {
    const found = await tiny().find(page(1120, 560, button), 'the red button', { ...PLAIN, sampler: astray });
    assertInside(found, boxOf(button));
    assert.equal(found.passes[1].lost, true);
    assert.ok(found.presence > 0.9 && found.confidence > 0.3, JSON.stringify(found));
  });

  it('gives null where only the first view said yes', () =>
    withTiny({ maxImageTokens: 32, zoomImageTokens: 128 }, async (starved) => {
      // From afar, stripes of red and blue blend to purple.
      const stripe = (_, i) => [solid(12, 100, i % 2 ? COLOURS.blue : COLOURS.red), 800 + 12 * i, 400];
      const look = (zoom) =>
        starved.find(page(1792, 896, ...Array.from({ length: 20 }, stripe)), 'the purple button', { ...PLAIN, zoom });
      assert.ok((await look(0)).presence > 0.9);
      assert.equal(await look('auto'), null);
    }));
});

describe('presence, ask and findMany', () => {
  const tiny = useTiny();

  it("give Transformers' share of yes", async () => {
    for (const { image, target, share } of readJson(fixture('shares.json'))) {
      const { presence } = await tiny().find(fixture(image), target, { ...PLAIN, threshold: 0, zoom: 0 });
      const { yes, probability } = await tiny().ask(fixture(image), target);
      assert.ok(Math.abs(presence - share) < 0.03 && Math.abs(probability - share) < 0.03, `${presence} for ${share}`);
      assert.equal(yes, share >= 0.5);
    }
  });

  it('ask heeds the threshold and the region, and refuses an empty question', async () => {
    assert.equal((await tiny().ask(PAGE, 'the green button', { threshold: 0 })).yes, true);
    assert.equal(
      (await tiny().ask(PAGE, ON_PAGE.target, { region: { x: 0, y: 0, width: 640, height: 400 } })).yes,
      false,
    );
    await assert.rejects(tiny().ask(PAGE, ' '), { name: 'RangeError', message: /^question must be/ });
  });

  it('ask is undecided when the model says neither', () =>
    withTiny({ ...smallQwen(), maxImageTokens: 4 }, (random) =>
      assert.rejects(
        random.ask(flat(64, 64), 'Is it open?'),
        vpsgError('UNDECIDED', "Asked 'Is it open?'", 'vpsg pull'),
      ),
    ));

  it('findMany keeps the order of its targets, and encodes each view once', () =>
    withTiny({ cacheBytes: 0 }, async (forgetful) => {
      const [red, green] = [
        [RED, 60, 40],
        [GREEN, 300, 170],
      ];
      const targets = ['the red button', 'the blue button', 'the green button', 'the red button'];
      let found;
      const work = await workOf(
        async () => (found = await forgetful.findMany(page(448, 252, red, green), targets, PLAIN)),
      );
      assert.equal(found[1], null);
      for (const [i, button] of [
        [0, red],
        [2, green],
        [3, red],
      ])
        assertInside(found[i], boxOf(button));
      assert.equal(work.encodes, 1);
      assert.deepEqual(await forgetful.findMany(PAGE, []), []);
    }));
});

describe('findAll', () => {
  const tiny = useTiny();
  const column = (pieces, pitch) => pieces.map((piece, i) => [piece, 420, 20 + pitch * i]);

  for (const [name, pieces] of Object.entries({
    'a list whose rows are 6 px apart': column([RED, RED, RED, RED, RED, RED], 44),
    'a list with other buttons between': column([RED, GREEN, RED, YELLOW, RED], 60),
    'rows that are not quite level': [
      [RED, 40, 46],
      [RED, 250, 40],
      [RED, 460, 43],
      [RED, 40, 240],
      [RED, 460, 236],
    ],
    'a card': [
      [solid(300, 230, [233, 233, 233]), 200, 40],
      [RED, 300, 60],
      [RED, 300, 130],
      [RED, 300, 200],
    ],
    'plain buttons 2 px apart': column([BARE, BARE, BARE], 38),
    'a page with none': [[GREEN, 100, 100]],
  })) {
    it(`gives each twin once, in reading order, on ${name}`, async () => {
      const image = page(588, 336, ...pieces);
      const [before, twins] = [image.data.slice(), pieces.filter(([piece]) => piece === RED || piece === BARE)];
      const found = await tiny().findAll(image, 'the red button', PLAIN);
      assert.equal(found.length, twins.length);
      for (const [i, twin] of twins.entries()) assertInside(found[i], boxOf(twin));
      assert.deepEqual(image.data, before);
    });
  }

  it('stops at its limit, keeps to a region, and answers in the units of the bounds', async () => {
    const image = {
      image: page(588, 336, ...column([RED, RED, RED, RED], 80)),
      bounds: { x: -294, y: 0, width: 294, height: 168 },
    };
    assert.equal((await tiny().findAll(image, 'the red button', { ...PLAIN, limit: 2 })).length, 2);
    const found = await tiny().findAll(image, 'the red button', {
      ...PLAIN,
      region: { x: -294, y: 80, width: 294, height: 88 },
    });
    assert.equal(found.length, 2);
    assertInside(found[0], [-84, 90, -51, 109]);
    assertInside(found[1], [-84, 130, -51, 149]);
    await assert.rejects(tiny().findAll(image, 'it', { limit: 0 }), { name: 'RangeError', message: /^limit/ });
  });

  it('ends, and says so, when the model sees the target but points at nothing', async () => {
    const warnings = [];
    const options = { ...PLAIN, limit: 1, sampler: scripted('0, 0]') };
    const found = await withTiny({ onWarning: (message) => warnings.push(message) }, (locator) =>
      locator.findAll(page(448, 252, [RED, 200, 110]), 'the red button', { ...options, threshold: 0 }),
    );
    assert.deepEqual(found, []);
    assert.match(warnings.join(), /some may be missing/);
  });
});

describe('a very long image', () => {
  const tiny = useTiny();
  const locateAll = (image, buttons) =>
    tiny().locateMany(
      image,
      Object.keys(buttons).map((colour) => `the ${colour} button`),
      PLAIN,
    );

  for (const [width, height, buttons] of [
    [
      1280,
      14_400,
      { red: [RED, 1100, 14_300], green: [GREEN, 30, 20], yellow: [YELLOW, 600, 1262], cyan: [CYAN, 200, 7777] },
    ],
    [
      5760,
      1080,
      { red: [RED, 5650, 900], green: [GREEN, 1880, 20], yellow: [YELLOW, 2900, 500], cyan: [CYAN, 40, 1000] },
    ],
  ]) {
    it(`of ${width}x${height} is read in strips, by locate too`, async () => {
      const image = page(width, height, ...Object.values(buttons));
      const found = await locateAll(image, buttons);
      for (const [i, button] of Object.values(buttons).entries()) assertInside(found[i], boxOf(button));
      assertInside(await tiny().find(image, 'the red button', PLAIN), boxOf(buttons.red));
      assert.equal((await tiny().ask(image, 'the cyan button')).yes, true);
    });
  }

  it('costs in step with its area', () =>
    withTiny({ maxImageTokens: 16, cacheBytes: 0 }, async (starved) => {
      const cost = async (height) => {
        const looks = new Set();
        await starved.ask(flat(400, height), 'the red button', { onProgress: ({ pass }) => looks.add(pass) });
        return looks.size;
      };
      // Strips of 400 px that overlap by a fifth advance by 320.
      assert.deepEqual([await cost(3600), await cost(6800)], [11, 21]);
    }));

  it('gives null for what it lacks, and from locate a point of no confidence', () =>
    withTiny({ maxImageTokens: 64 }, async (starved) => {
      const image = page(560, 2100, [GREEN, 100, 1500]);
      assert.equal(await starved.find(image, 'the red button'), null);
      assert.ok((await starved.locate(image, 'the red button', PLAIN)).confidence < 0.05);
    }));

  it('is one view with zoom: 0, and a warning says so', async () => {
    const warnings = [];
    const { passes } = await withTiny({ onWarning: (message) => warnings.push(message) }, (locator) =>
      locator.locate(page(560, 4200, [RED, 9, 9]), 'the red button', { ...PLAIN, zoom: 0 }),
    );
    assert.deepEqual(passes[0].window, { x: 0, y: 0, width: 560, height: 4200 });
    assert.match(warnings.join(), /560x4200 is squashed/);
  });
});

describe('ask, on a long image', () => {
  const warnings = [];
  const tiny = useTiny({ maxImageTokens: 64, onWarning: (message) => warnings.push(message) });
  const realAsk = Engine.prototype.ask;
  const withButton = page(400, 2100, [RED, 100, 1500]);
  const withoutButton = page(400, 2100, [GREEN, 100, 1500]);
  afterEach(() => {
    Engine.prototype.ask = realAsk;
  });

  /** The tiny model says only whether a colour is there. `reword` makes another reply of that. */
  function replyWith(reword) {
    Engine.prototype.ask = async function (...args) {
      const replies = await realAsk.apply(this, args);
      return replies.map(({ yes, no }) => reword(yes > no));
    };
  }

  for (const [question, ifShown, ifNot] of [
    ['Is the button there?', 0.95, 0.2],
    ['Is the button missing?', 0.05, 0.8],
  ]) {
    for (const threshold of [0.1, 0.5, 0.9]) {
      it(`answers "${question}" as one view would, at a threshold of ${threshold}`, async () => {
        replyWith((isShown) => (isShown ? { yes: ifShown, no: 1 - ifShown } : { yes: ifNot, no: 1 - ifNot }));
        for (const [image, probability] of [
          [withButton, ifShown],
          [withoutButton, ifNot],
        ]) {
          const reply = await tiny().ask(image, 'the red button', { threshold });
          assert.deepEqual(reply, { yes: probability >= threshold, probability });
        }
      });
    }
  }

  it('warns, and takes the likeliest yes, if the model is undecided about a blank strip', async () => {
    const windows = new Map();
    let isBlank = false;
    // The blank strip is shown in the place of a strip that has been asked already.
    const onProgress = ({ pass, window }) => {
      isBlank = (windows.get(window.y) ?? pass) !== pass;
      if (!isBlank) windows.set(window.y, pass);
    };
    replyWith((isShown) => (isBlank ? { yes: 0.1, no: 0.1 } : { yes: Number(isShown), no: Number(!isShown) }));
    assert.deepEqual(await tiny().ask(withButton, 'the red button', { onProgress }), { yes: true, probability: 1 });
    assert.match(warnings.join(), /strips of this long image disagree/);
  });
});

describe('a doubtful answer', () => {
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const tiny = useTiny({ onWarning });
  beforeEach(() => warnings.splice(0));
  const image = scene(448, 252, { red: [200, 100, 290, 140] });
  const locate = (answer) => tiny().locate(image, 'the red button', { ...PLAIN, sampler: scripted(answer) });

  for (const answer of ['449, 120]', '245, 999]', '0, 120]', '245, 0]', '245,0]', '1, 120]']) {
    it(`has next to no confidence for ${answer}`, async () => {
      const { confidence } = await locate(answer);
      assert.ok(confidence < 0.01, `${confidence}`);
    });
  }

  it('is confident and silent where it is right', async () => {
    assert.ok((await locate('245, 120]')).confidence > 0.3);
    assert.deepEqual(warnings, []);
  });

  for (const share of [0.05, 0.3, 0.7]) {
    it(`warns of a model file whose last ${100 * share}% is zeros`, async () => {
      const [model, bytes] = [join(scratch(), 'zeros.gguf'), readFileSync(TINY_MODEL)];
      writeFileSync(model, bytes.fill(0, Math.round((1 - share) * bytes.length)));
      const { confidence } = await withTiny({ model, projector: TINY_PROJECTOR, onWarning }, (locator) =>
        locator.locate(image, 'the red button'),
      );
      assert.ok(confidence < 0.01, `${confidence}`);
      assert.match(warnings.join(), /may be damaged, which `vpsg pull NAME` mends/);
    });
  }

  it('warns of bounds of another shape, and names both', async () => {
    const prepare = (width, height) => tiny().prepare({ image, bounds: { x: 0, y: 0, width, height } }, PLAIN);
    for (const scale of [1, 1.1, 1.25, 1.5, 3]) await prepare(Math.floor(448 / scale), Math.ceil(252 / scale));
    assert.deepEqual(warnings, []);
    await prepare(252, 448);
    await prepare(448, 280);
    assert.match(warnings.join('\n'), /448x252.*252x448.*\n.*448x252.*448x280/);
  });

  it('has the steps of the pass that gave the point, after a zoom that was lost', () =>
    withTiny({ maxImageTokens: 50 }, async (starved) => {
      const options = { ...PLAIN, sampler: byPass('270, 130]', '11, 22]') };
      const { passes, steps } = await starved.locate(
        scene(1120, 560, { red: [40, 40, 200, 110] }),
        'the red button',
        options,
      );
      assert.equal(passes[1].lost, true);
      assert.deepEqual(steps.map(({ pass, token }) => pass + token).join(' '), '02 07 00 0  01 03 00');
    }));
});
