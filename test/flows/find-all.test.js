// findAll on pages that are not flat buttons on white. The tiny model knows a button by its colour.
import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import sharp from 'sharp';
import { Engine } from '../../dist/engine/engine.js';
import { marksAt } from '../../dist/search/mark.js';
import { boxOf, page, put, solid, text } from '../support/pages.js';
import { COLOURS } from '../support/scenes.js';
import { assertInside, scripted, useTiny, withTiny } from '../support/tiny.js';

const TARGET = 'the red button';
const PLAIN = { guidance: false };
const WHITE = [255, 255, 255];
const BARE = solid(80, 38, COLOURS.red);

function button(width, height, label, colour = COLOURS.red) {
  const piece = solid(width, height, colour);
  const words = text(label, colour, WHITE);
  put(piece, words, (width - words.width) >> 1, (height - words.height) >> 1);
  return piece;
}

/** The outline of a square, as a line icon is drawn. */
function icon(side, ground = WHITE) {
  const piece = solid(side, side, [60, 60, 60]);
  put(piece, solid(side - 4, side - 4, ground), 2, 2);
  put(piece, solid(2, side, [60, 60, 60]), side >> 1, 0);
  return piece;
}

function shaded(width, height, shadeAt) {
  const piece = solid(width, height, WHITE);
  for (let i = 0; i < width * height; i++) piece.data.fill(shadeAt(i % width, Math.floor(i / width)), 3 * i, 3 * i + 3);
  return [piece, 0, 0];
}

const grid = (x, y) => (x % 8 === 0 || y % 8 === 0 ? 0xe8 : 0xff);
const noise = (x, y) => Math.imul(Math.imul(x + 1000 * y, 0x9e3779b1) >>> 7, 0x85ebca6b) >>> 24;
const row = (piece, gap) => [0, 1, 2].map((i) => [piece, 60 + i * (piece.width + gap), 90]);
const column = (piece, gap) => [0, 1, 2].map((i) => [piece, 40, 50 + i * (piece.height + gap)]);

function jpegOf({ data, width, height }, quality) {
  return sharp(data, { raw: { width, height, channels: 3 } })
    .jpeg({ quality })
    .toBuffer();
}

function assertEachOnce(found, twins) {
  assert.equal(found.length, twins.length);
  for (const [i, twin] of twins.entries()) assertInside(found[i], boxOf(twin));
}

describe('findAll gives each twin once, with no warning,', () => {
  const warnings = [];
  const tiny = useTiny({ onWarning: (message) => warnings.push(message) });
  afterEach(() => assert.deepEqual(warnings.splice(0), []));

  for (const quality of [80, 90]) {
    for (const [layout, twins] of Object.entries({
      'a row of plain buttons': row(BARE, 8),
      'a column of plain buttons': column(BARE, 8),
      'a row of labelled buttons': row(button(80, 38, 'Delete'), 8),
      'a column of labelled buttons': column(button(80, 38, 'Delete'), 8),
    })) {
      it(`in ${layout} 8 px apart, as a JPEG of quality ${quality}`, async () => {
        const image = await jpegOf(page(392, 224, ...twins), quality);
        assertEachOnce(await tiny().findAll(image, TARGET, { guidance: quality === 80 }), twins);
      });
    }
  }

  it('on a page with a fine grid', async () => {
    const twins = [60, 240, 420].map((x) => [button(110, 40, 'Buy now', [0xdc, 0x26, 0x26]), x, 400]);
    assertEachOnce(await tiny().findAll(page(900, 500, shaded(900, 500, grid), ...twins), TARGET, PLAIN), twins);
  });

  for (const [name, twins, shadeAt = () => 255] of [
    ['of wide buttons', column(button(320, 40, 'Delete'), 8)],
    ['of buttons with an icon far from the label', column(button(160, 38, 'x     Delete'), 16)],
    ['of icons 24 px apart', row(solid(16, 16, COLOURS.red), 8)],
    ['on a dark page', row(BARE, 8), () => 32],
    ['on a gradient', row(BARE, 8), (x, y) => 255 - ((x + y) >> 3)],
    ['on noise', row(BARE, 8), (x, y) => 224 + (noise(x, y) >> 3)],
  ]) {
    it(name, async () => {
      assertEachOnce(await tiny().findAll(page(392, 224, shaded(392, 224, shadeAt), ...twins), TARGET, PLAIN), twins);
    });
  }

  it('but for one that is ignored', async () => {
    const twins = row(BARE, 16);
    const ignore = [{ x: 156, y: 90, width: 80, height: 38 }];
    const found = await tiny().findAll(page(392, 224, ...twins), TARGET, { ...PLAIN, ignore });
    assertEachOnce(found, [twins[0], twins[2]]);
  });
});

describe('findAll', () => {
  it('gives no point in what is ignored, and warns that it may have missed the element there', async () => {
    const warnings = [];
    const ignore = [{ x: 90, y: 104, width: 20, height: 10 }];
    const found = await withTiny({ onWarning: (message) => warnings.push(message) }, (locator) =>
      locator.findAll(page(392, 224, [BARE, 60, 90]), TARGET, { ...PLAIN, ignore, sampler: scripted('100, 109]') }),
    );
    assert.deepEqual(found, []);
    assert.match(warnings.join(), /some may be missing/);
  });

  it("takes the model's box, which parts twins that touch, and drops a box that repeats one", async () => {
    const twins = row(BARE, 0).slice(0, 2);
    const boxes = ['60, 90, 140, 128]', '66, 92, 144, 130]', '140, 90, 220, 128]'];
    let answers = 0;
    const sampler = (step) => {
      if (step.text === '') answers++;
      return scripted(boxes[answers - 1])(step);
    };
    const options = { ...PLAIN, sampler, prompt: { answer: '[{x1}, {y1}, {x2}, {y2}]' } };
    const found = await withTiny({}, (locator) => locator.findAll(page(392, 224, ...twins), TARGET, options));
    assert.deepEqual(
      found.map(({ box }) => box),
      [60, 140].map((x) => ({ x, y: 90, width: 80, height: 38 })),
    );
  });

  it('checks a point that misses its element at the budget of a closer look', async () => {
    const tokens = [];
    const hear = ({ stage, width, height }) => stage === 'encode' && tokens.push((width * height) / 28 ** 2);
    subscribe('vpsg:image-work', hear);
    const found = await withTiny({ zoomImageTokens: 144 }, (locator) =>
      locator.findAll(page(392, 224, [BARE, 60, 90]), TARGET, { ...PLAIN, limit: 1, sampler: scripted('100, 86]') }),
    ).finally(() => unsubscribe('vpsg:image-work', hear));
    assertEachOnce(found, [[BARE, 60, 90]]);
    assert.deepEqual(tokens, [14 * 8, 16 * 9]);
  });

  it('warns where an element has no clear outline', async () => {
    const realAsk = Engine.prototype.ask;
    const warnings = [];
    const options = { ...PLAIN, limit: 1, sampler: scripted('200, 100]') };
    Engine.prototype.ask = async (_, forks) => forks.map(() => ({ yes: 1, no: 0 }));
    const found = await withTiny({ onWarning: (message) => warnings.push(message) }, (locator) =>
      locator.findAll(page(392, 224, shaded(392, 224, noise)), TARGET, options),
    ).finally(() => {
      Engine.prototype.ask = realAsk;
    });
    assertEachOnce(found, [[solid(1, 1, WHITE), 200, 100]]);
    assert.match(warnings.join(), /no clear outline/);
  });
});

describe("findAll's mark", () => {
  const GREY = [200, 200, 200];
  const panel = [solid(300, 120, GREY), 20, 20];
  const menu = ['Open a file', 'Save', 'Close'].map((words, i) => [text(words, GREY), 40, 40 + 28 * i]);
  const tray = [0, 1, 2].map((i) => [icon(20, GREY), 40 + 23 * i, 40]);
  // Its words lie 6 px apart, as in a proportional font of that size.
  const link = [page(101, 14, [text('Show'), 0, 0], [text('details'), 39, 0]), 100, 100];
  const field = [solid(300, 36, [243, 244, 246]), 40, 100];
  const large = [button(640, 80, 'Delete'), 100, 60];

  for (const [what, pieces, point, element] of [
    ['a link', [link, [link[0], 100, 120], [link[0], 230, 100]], { x: 150, y: 107 }, link],
    ['one row of a menu, from its empty part', [panel, ...menu], { x: 200, y: 74 }, menu[1]],
    ['one of several icons 3 px apart', [panel, ...tray], { x: 73, y: 50 }, tray[1]],
    [
      'one icon of a toolbar that the point just misses',
      [[solid(92, 32, GREY), 27, 34], ...tray],
      { x: 73, y: 30 },
      tray[1],
    ],
    ['a pale field', [field], { x: 190, y: 118 }, field],
    ['a button at twice the scale', [large, [large[0], 100, 156]], { x: 420, y: 100 }, large],
  ]) {
    it(`covers ${what}, and no neighbour`, async () => {
      const { mark } = await marksAt({ ...page(840, 336, ...pieces), stride: 3 * 840 }, point);
      const { x, y, width, height } = mark.box;
      const edges = [x, y, x + width, y + height];
      // The last letter of a text has 3 px of space after it.
      const isNear = boxOf(element).every((edge, i) => Math.abs(edge - edges[i]) <= 3);
      assert.ok(isNear, `${edges} is not ${boxOf(element)}`);
    });
  }

  it('is nothing on a bare grid', async () => {
    const image = { ...page(392, 224, shaded(392, 224, grid)), stride: 3 * 392 };
    assert.deepEqual(await marksAt(image, { x: 203, y: 100 }), {});
  });
});
