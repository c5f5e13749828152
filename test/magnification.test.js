// A look's scale is its view's pixels to one of the image, and it magnifies by its scale over that of the look before.
import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { CATALOGUE } from '../dist/models/catalogue.js';
import { TINY } from '../dist/models/profiles.js';
import { closerSizes, firstViewOf, tileSizes } from '../dist/search/magnification.js';
import { fixture } from './support/files.js';
import { fc } from './support/property.js';
import { byPass, scene } from './support/scenes.js';
import { assertInside, flat, RED, scripted, withTiny } from './support/tiny.js';

const SIDES = ['width', 'height'];
const QWEN3 = { model: fixture('qwen3/model.gguf'), projector: fixture('qwen3/mmproj.gguf') };

const scaleOf = ({ window, view }, side) => view[side] / window[side];
const tokensOf = ({ view }, cell) => (view.width * view.height) / cell ** 2;

function assertMagnifies(look, before, sides = SIDES) {
  for (const side of sides) {
    const times = scaleOf(look, side) / scaleOf(before, side);
    assert.ok(
      times >= 1.8 - 1e-9,
      `${JSON.stringify(look)} has ${times} times the ${side} of ${JSON.stringify(before)}`,
    );
  }
}

describe('for any profile, budgets and screen', () => {
  const between = (min, max) => fc.integer({ min, max });
  const budget = fc.oneof(between(1, 64), between(1, 4096), between(1, 32_768));
  const side = fc.oneof(between(1, 200), between(200, 8000), between(1, 65_535));
  const ownBudgets = fc
    .record({ maxImageTokens: budget, minImageTokens: between(0, 1024), zoomImageTokens: fc.option(budget) })
    .map((own) => ({ ...own, minImageTokens: Math.min(own.minImageTokens, own.maxImageTokens) }));
  const screens = fc.record({
    profile: fc.oneof(fc.constantFrom(TINY, ...[...CATALOGUE.values()].map(({ profile }) => profile)), ownBudgets),
    cell: fc.constantFrom(28, 32),
    window: fc.record({ width: side, height: side }),
    steps: fc.array(fc.constantFrom('closer', 'tile'), { minLength: 1, maxLength: 4 }),
  });

  /** Hears of each look in a chain of closer looks and tiles, with the one before it. */
  function forEachLook(hear) {
    const property = fc.property(screens, ({ profile, cell, window, steps }) => {
      const first = { window, view: firstViewOf(window, cell, profile) };
      let before = first;
      for (const step of steps) {
        const look =
          step === 'tile' ? tileSizes(before, cell, profile) : closerSizes(before, first.view, cell, profile);
        hear({ step, look, before, first, profile, cell });
        before = look;
      }
    });
    fc.assert(property, { numRuns: 20_000 });
  }

  it('a closer look magnifies 1.8 times each way, until its window is down to one pixel', () =>
    forEachLook(({ step, look, before }) => {
      const sides = SIDES.filter((each) => look.window[each] > 1);
      if (step === 'closer') assertMagnifies(look, before, sides);
    }));

  it('a tile magnifies 1.8 times each way, where whole pixels allow two such tiles to cover the side', () =>
    forEachLook(({ step, look, before }) => {
      const sides = SIDES.filter((each) => ![1, 3, 5, 7].includes(before.window[each]));
      if (step === 'tile') assertMagnifies(look, before, sides);
    }));

  it('four tiles cover what they divide, and overlap by about a tenth', () =>
    forEachLook(({ step, look, before }) => {
      if (step !== 'tile') return;
      for (const each of SIDES) {
        assert.ok(2 * look.window[each] >= before.window[each]);
        assert.ok(Math.abs(look.window[each] - 0.55 * before.window[each]) <= 1 + 1e-9);
      }
    }));

  it('a closer look keeps to its budget, and to whole pixels of the window before', () =>
    forEachLook(({ step, look, before, profile, cell }) => {
      if (step !== 'closer') return;
      assert.ok(tokensOf(look, cell) <= (profile.zoomImageTokens ?? profile.maxImageTokens));
      for (const each of SIDES) {
        assert.ok(Number.isInteger(look.window[each]) && look.window[each] >= 1);
        assert.ok(look.window[each] <= before.window[each]);
      }
    }));

  it("a closer look with no budget of its own has half the window, at the first view's size", () =>
    forEachLook(({ step, look, before, first, profile }) => {
      if (step !== 'closer' || profile.zoomImageTokens !== null) return;
      assert.deepEqual(look.view, first.view);
      for (const each of SIDES.filter((name) => before.window[name] > 7)) {
        assert.equal(look.window[each], Math.ceil(before.window[each] / 2));
      }
    }));
});

/** The looks of a call, as onProgress and the diagnostics channel tell them. With no cache, each is encoded. */
async function looksOf(opening, call) {
  const looks = [];
  let current;
  const onProgress = ({ stage, window }) => {
    if (stage === 'encode') current = window;
  };
  const hear = ({ stage, width, height }) => {
    if (stage !== 'encode' || looks.at(-1)?.window === current) return;
    looks.push({ window: current, view: { width, height } });
  };
  await withTiny({ cacheBytes: 0, ...opening }, async (locator) => {
    subscribe('vpsg:image-work', hear);
    try {
      await call(locator, { guidance: false, onProgress });
    } finally {
      unsubscribe('vpsg:image-work', hear);
    }
  });
  return looks;
}

/** No two windows of it have the same pixels, so no look is spared its encode. */
function shaded(width, height, buttons) {
  const image = scene(width, height, buttons);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      image.data[3 * (y * width + x)] -= Math.floor((6 * x) / width);
      image.data[3 * (y * width + x) + 1] -= Math.floor((6 * y) / height);
    }
  }
  return image;
}

describe("with the default model's budgets", () => {
  const moving = byPass('500, 500]', '100, 100]', '900, 900]');
  const click = (width, height) =>
    looksOf({ ...QWEN3, profile: 'gui-owl-1.5-2b' }, (locator, options) =>
      locator.locate(shaded(width, height), 'it', { ...options, sampler: moving }),
    );

  it('a click at 2560x1440 takes 47x26 tokens, and then 30x16 for a window at twice the scale', async () => {
    // 960 / (2 * 1504 / 2560) is 817.02, and 512 / (2 * 832 / 1440) is 443.08. That is not shrunk, so it is the last.
    assert.deepEqual(await click(2560, 1440), [
      { window: { x: 0, y: 0, width: 2560, height: 1440 }, view: { width: 1504, height: 832 } },
      { window: { x: 871, y: 498, width: 818, height: 444 }, view: { width: 960, height: 512 } },
    ]);
  });

  it('each pass of a click at 3840x2160 magnifies the one before', async () => {
    const looks = await click(3840, 2160);
    assert.equal(looks.length, 3);
    assertMagnifies(looks[1], looks[0]);
    assertMagnifies(looks[2], looks[1]);
  });
});

describe('with a small budget for closer looks', () => {
  const BUDGETS = { maxImageTokens: 50, zoomImageTokens: 20 };
  const BOX = [900, 400, 1020, 460];

  function assertAreTiles(tiles, divided) {
    assert.equal(tiles.length, 4);
    for (const tile of tiles) {
      assert.deepEqual(tile.view, divided.view);
      assertMagnifies(tile, divided);
    }
  }

  for (const [what, image, region] of [
    ['a region', [1600, 900], { x: 301, y: 77, width: 1001, height: 777 }],
    ['a thin area', [2000, 45]],
    ['a tall screen', [700, 1900]],
  ]) {
    it(`a closer look at ${what} magnifies`, async () => {
      const [first, second] = await looksOf(BUDGETS, (locator, options) =>
        locator.locate(shaded(...image), RED.target, { ...options, region, sampler: scripted('10, 10]') }),
      );
      assertMagnifies(second, first);
    });
  }

  it('a closer look at a strip magnifies', async () => {
    const looks = await looksOf(BUDGETS, (locator, options) =>
      locator.find(shaded(700, 2800, { red: [300, 100, 420, 160] }), RED.target, options),
    );
    const closer = looks.find(({ window }) => window.width < 700);
    assertMagnifies(closer, looks[0]);
  });

  it("find shows its tiles at the first view's size", async () => {
    const [first, ...tiles] = await looksOf(BUDGETS, (locator, options) =>
      locator.find(shaded(1120, 560), RED.target, options),
    );
    assertAreTiles(tiles, first);
  });

  it('the tiles that settle a lost lead magnify the look that said yes', async () => {
    const looks = await looksOf(BUDGETS, (locator, options) =>
      locator.find(shaded(1120, 560, { red: BOX }), RED.target, { ...options, sampler: scripted('10, 10]') }),
    );
    assertAreTiles(looks.slice(2, 6), looks[0]);
  });

  it("findAll's tiles magnify the look that they divide", async () => {
    const [first, ...rest] = await looksOf({ maxImageTokens: 50 }, (locator, options) =>
      locator.findAll(shaded(336, 168), RED.target, { ...options, zoom: 0, threshold: 0, sampler: scripted('9, 9]') }),
    );
    assertMagnifies(rest[0], first);
    assertMagnifies(rest[1], rest[0]);
  });

  it('the point is mapped back from the smaller window', () =>
    withTiny({ maxImageTokens: 200, zoomImageTokens: 80 }, async (locator) => {
      const found = await locator.locate(scene(1120, 560, { red: BOX }), RED.target, { guidance: false });
      assert.ok(found.passes[1].window.width < 400);
      assertInside(found.passes[1], BOX);
    }));
});

describe('the tiles of an absent target', () => {
  const countOf = async (width, height, own) => {
    const passes = new Set();
    const options = { ...own, onProgress: ({ pass }) => passes.add(pass) };
    await withTiny({ maxImageTokens: 25 }, (locator) => locator.find(flat(width, height, 255), RED.target, options));
    return passes.size - 1;
  };

  it('are skipped on a screen of twice the budget, and searched on a larger one', async () => {
    assert.deepEqual([await countOf(280, 140), await countOf(308, 140)], [0, 4]);
  });

  it('are searched whenever a number of passes is asked for', async () => {
    assert.equal(await countOf(280, 140, { zoom: 1 }), 4);
  });
});
