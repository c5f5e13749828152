import assert from 'node:assert/strict';
import sharp from 'sharp';
import { scratch } from '../support/files.js';
import { film, useClock } from '../support/films.js';
import { boxOf, page, solid, text } from '../support/pages.js';
import { COLOURS } from '../support/scenes.js';
import { clock, GREEN, RED, recoloured } from '../support/screens.js';
import { assertInside, useTiny, vpsgError, withTiny } from '../support/tiny.js';
import { workOf } from '../support/work.js';

const QUICK = { guidance: false, interval: 0 };
const TARGET = 'the red button';
const GREY = [110, 110, 110];
const HERE = [RED, 100, 60];
const THERE = [RED, 400, 250];
/** The tiny model sees this size unshrunk, so a look is one encode. */
const screen = (...pieces) => page(588, 336, ...pieces);

/** Grey noise that is never twice the same. */
function video(width, height, seed) {
  const image = solid(width, height, [0, 0, 0]);
  for (let i = 0; i < width * height; i++) {
    image.data.fill(Math.imul(Math.imul(i + 1, 0x9e3779b1) ^ (seed * 7919), 0x85ebca6b) >>> 24, 3 * i, 3 * i + 3);
  }
  return image;
}

/** A dot that goes round, and shades off so that it is in no state twice. */
function spinner(ms, x, y) {
  const angle = ms / 173;
  const shade = (ms / 250) % 160;
  const dot = solid(8, 8, [shade, shade, shade]);
  return [dot, Math.round(x + 10 * Math.cos(angle)), Math.round(y + 10 * Math.sin(angle))];
}

function stripedBar(width) {
  const bar = solid(width, 14, GREY);
  for (let i = 0; i < width * 14; i++) if ((i % width) % 12 < 6) bar.data.fill(170, 3 * i, 3 * i + 3);
  return bar;
}

describe('waitFor, on a screen that changes while the model looks', () => {
  const tiny = useTiny({ cacheBytes: 0 });
  const time = useClock();
  const wait = (capture, options) => tiny().waitFor(time.paced(capture), TARGET, { ...QUICK, ...options });
  const looksFor = async (button, capture, options) =>
    (await workOf(async () => assertInside(await wait(capture, options), boxOf(button)))).encodes;

  it('takes one look and two captures where nothing changes', async () => {
    const capture = film([screen(HERE)]);
    assert.equal(await looksFor(HERE, capture), 1);
    assert.equal(capture.count, 2);
  });

  it('looks again at a button that has moved', async () => {
    assert.equal(await looksFor(THERE, film([screen(HERE), screen([RED, 250, 150]), screen(THERE)])), 2);
  });

  it('does not take the edges of a plain button that slides for progress bars', async () => {
    const plain = solid(90, 36, COLOURS.red);
    for (const [across, down] of [
      [20, 0],
      [0, 9],
    ]) {
      const places = Array.from({ length: 10 }, (_, i) => [plain, 100 + across * i, 60 + down * i]);
      assert.equal(await looksFor(places.at(-1), film(places.map((place) => screen(place)))), 2);
    }
  });

  it('looks again where another has taken its place', async () => {
    const other = recoloured(RED);
    await looksFor(THERE, film([screen(HERE, THERE.with(0, other)), screen(HERE.with(0, other), THERE)]));
  });

  it('looks again after one character of a far title has changed', async () => {
    const titled = (title) => screen([text(title), 10, 8], THERE);
    assert.equal(await looksFor(THERE, film([titled('east-1'), titled('east-2')])), 2);
  });

  it('takes no second look for a frame that comes back, a caret, or colours that are off by 4', async () => {
    const seen = screen(HERE);
    const blinked = screen(HERE, [text('New'), 300, 200]);
    assert.equal(await looksFor(HERE, film([seen, blinked, blinked, blinked, seen])), 1);
    assert.equal(await looksFor(HERE, film([seen, screen(HERE, [solid(1, 18, [0, 0, 0]), 300, 200])])), 1);
    const darker = (by) => ({ ...seen, data: seen.data.map((value) => Math.max(0, value - by)) });
    assert.equal(await looksFor(HERE, film([seen, darker(4)])), 1);
    assert.equal(await looksFor(HERE, film([seen, darker(5)])), 2);
  });

  it('follows a window that is dragged with its pixels unchanged, until it stands', async () => {
    const at = (x) => ({ image: screen(HERE), bounds: { x, y: 0, width: 588, height: 336 } });
    assert.equal(await looksFor([RED, 1100, 60], film([at(0), at(500), at(1000)])), 1);
  });

  it('looks again at a frame of another size', () => looksFor(THERE, film([page(448, 252, HERE), screen(THERE)])));

  it('gives no point for a button that has gone', () =>
    assert.rejects(wait(film([screen(HERE), screen()]), { timeout: 0 }), { code: 'TIMEOUT', state: 'absent' }));

  it('names what kept changing, in the units of the bounds, where a button never stands still', async () => {
    const bounds = { x: 1000, y: 0, width: 294, height: 168 };
    const sliding = (ms) => ({ image: screen([RED, 20 + ms / 125 + 100 * (Math.floor(ms / 3000) % 2), 100]), bounds });
    const error = await wait(sliding, { timeout: 0 }).catch((thrown) => thrown);
    vpsgError('TIMEOUT', 'did not stand still', 'ignore')(error);
    assert.equal(error.state, 'unstable');
    assert.ok(error.changed.length > 0);
    for (const { x, y, height } of error.changed) assert.ok(x >= 1010 && y >= 50 && y + height <= 70);
    const { width, height } = await sharp(error.frame).metadata();
    assert.deepEqual([width, height], [588, 336]);
    assert.ok(!Object.keys(error).includes('frame'));
  });

  it('accepts a button in one look while a plain bar grows along its row', async () => {
    let length = 0;
    const capture = () => {
      length += 70;
      return screen([solid(length, 14, GREY), 20, 262], THERE);
    };
    assert.equal(await looksFor(THERE, capture), 1);
  });

  it('takes one look where a clock is in ignore', async () => {
    const capture = (ms) => screen(THERE, [clock(ms / 250), 500, 8]);
    assert.equal(await looksFor(THERE, capture, { ignore: [{ x: 500, y: 8, width: 72, height: 14 }] }), 1);
  });

  for (const [name, piecesAt, maxLooks] of [
    ['a spinner', (ms) => [spinner(ms, 200, 150)], 2],
    [
      'a video and a slow plain bar',
      (ms) => [
        [video(100, 60, ms), 20, 20],
        [solid(20 + Math.round(ms / 400), 14, GREY), 10, 150],
      ],
      3,
    ],
    ['a video', (ms) => [[video(240, 140, ms), 20, 20]], 2],
    ['a clock with seconds', (ms) => [[clock(Math.floor(ms / 1000)), 500, 8]], 4],
    ['a clock with seconds in its own row', (ms) => [[clock(Math.floor(ms / 1000)), 300, 262]], 4],
    ['a clock with minutes', (ms) => [[clock(60 * Math.floor(ms / 60_000)), 500, 8]], 3],
    ['a striped bar', (ms) => [[stripedBar(10 + Math.round(ms / 1000)), 10, 150]], 3],
  ]) {
    for (const lookMs of [500, 61_000]) {
      it(`ends beside ${name}, under the default timeout, with looks of ${lookMs} ms`, async () => {
        const looks = await looksFor(THERE, (ms) => screen(THERE, ...piecesAt(ms)), time.slowLooks(lookMs));
        assert.ok(looks <= maxLooks, `${looks} looks`);
      });
    }
  }

  it('gives a target beside a video even with a timeout of 0', () =>
    looksFor(THERE, (ms) => screen(THERE, [video(100, 60, ms), 20, 20]), { timeout: 0 }));

  it('does not forgive a title that changes once, beside a video that it has forgiven', async () => {
    let looks = 0;
    const onProgress = ({ stage }) => (looks += stage === 'encode');
    const capture = (ms) =>
      screen(THERE, [video(100, 60, ms), 20, 20], [text(looks < 2 ? 'Draft' : 'Account'), 130, 40]);
    assert.equal(await looksFor(THERE, capture, { onProgress }), 3);
  });

  it('does not forgive an area on which the answer hangs', async () => {
    // The sampler stands in for a model that chooses by what the area shows, and so answers otherwise under the paint.
    let looks = 0;
    const onProgress = ({ stage }) => (looks += stage === 'encode');
    const sampler = ({ text: written, candidates }) =>
      candidates.find(({ token }) => token === (looks % 2 ? '430, 270]' : '130, 80]')[written.length]);
    const capture = (ms) => screen(HERE, THERE, [video(100, 60, ms), 300, 20]);
    await assert.rejects(wait(capture, { onProgress, sampler, timeout: 0 }), { code: 'TIMEOUT', state: 'unstable' });
  });

  const pulsing = (ms) => screen(THERE, [text(`${(ms / 250) % 1000}`, COLOURS.red, [255, 255, 255]), 418, 262]);

  it('accepts a small target that pulses when two looks agree', async () => {
    assert.equal(await looksFor(THERE, pulsing), 2);
  });

  for (const [what, after] of [
    ['gone', screen(HERE)],
    ['been replaced', screen(THERE.with(0, recoloured(RED)), HERE)],
  ]) {
    it(`does not accept a pulsing target that has ${what} during its second look`, async () => {
      let looks = 0;
      const onProgress = ({ stage }) => (looks += stage === 'encode');
      assert.equal(await looksFor(HERE, (ms) => (looks < 2 ? pulsing(ms) : after), { onProgress }), 3);
    });
  }

  it('does not accept a pulsing target on the very capture on which it goes', async () => {
    let looks = 0;
    let capturesSince = 0;
    const onProgress = ({ stage }) => (looks += stage === 'encode');
    const glowing = (ms) => screen([solid(90, 36, [220, 10 + ms / 40, 69]), 400, 250]);
    const capture = (ms) => (looks < 2 || capturesSince++ < 1 ? glowing(ms) : screen());
    await assert.rejects(wait(capture, { onProgress, timeout: 0 }), { code: 'TIMEOUT', state: 'absent' });
  });

  it('does not forgive what has taken the place of a video, nor what an animated border encloses', async () => {
    let looks = 0;
    const onProgress = ({ stage }) => (looks += stage === 'encode');
    const replaced = (ms) => screen(THERE, looks < 2 ? [video(240, 140, ms), 20, 20] : [text('Delete all?'), 60, 60]);
    assert.equal(await looksFor(THERE, replaced, { onProgress }), 3);
    looks = 0;
    const framed = (ms) =>
      screen(
        THERE,
        [video(320, 160, ms), 16, 16],
        [solid(308, 148, [255, 255, 255]), 22, 22],
        [text(looks < 2 ? 'test-db' : 'main-db'), 100, 80],
      );
    assert.equal(await looksFor(THERE, framed, { onProgress }), 3);
  });

  it('takes neither a selected row nor a panel for a bar', async () => {
    const PICKED = [224, 236, 255];
    const row = (name, y, ground) => [
      [solid(500, 48, ground), 0, y],
      [text(name, ground), 4, y + 16],
    ];
    const rows = (first, second) => screen(...row('test', 0, first), ...row('main', 96, second), THERE);
    assert.equal(await looksFor(THERE, film([rows(PICKED, [255, 255, 255]), rows([255, 255, 255], PICKED)])), 2);
    assert.equal(await looksFor(THERE, film([screen(THERE), screen([solid(560, 200, PICKED), 10, 10], THERE)])), 2);
  });

  it('names a capture that gives nothing at the confirming step', async () => {
    const frames = [screen(HERE)];
    await assert.rejects(
      wait(() => frames.shift()),
      { name: 'TypeError', message: "capture's result must be an image, got undefined" },
    );
  });
});

describe('waitFor, while the target is absent', () => {
  const tiny = useTiny({ cacheBytes: 0 });
  const time = useClock();

  /** Gives the width of each window that the model was shown, and when, until the wait is stopped. */
  async function looksUntil(endMs, capture, locator = tiny()) {
    const stop = new AbortController();
    const looks = [];
    const onProgress = ({ stage, window }) => stage === 'encode' && looks.push([time.now, window.width]);
    const limited = time.paced((ms) => (ms > endMs ? stop.abort() : capture(ms)));
    const options = { ...QUICK, onProgress, timeout: Infinity, signal: stop.signal };
    await assert.rejects(locator.waitFor(limited, TARGET, options), { name: 'AbortError' });
    return looks;
  }

  for (const [name, pieceAt] of Object.entries({
    'a clock': (ms) => [clock(ms / 250), 500, 8],
    'a spinner': (ms) => spinner(ms, 200, 150),
    'a video': (ms) => [video(400, 240, ms), 20, 20],
    'a slow fade': (ms) => [solid(200, 100, Array(3).fill(255 - (3 * ms) / 250)), 20, 20],
    'a bar': (ms) => [solid(ms / 10, 14, GREY), 20, 150],
  })) {
    it(`takes under three looks for twelve frames of ${name}`, async () => {
      const looks = await looksUntil(3000, (ms) => screen([GREEN, 450, 280], pieceAt(ms)));
      assert.ok(looks.length < 3, JSON.stringify(looks));
    });
  }

  it('looks at what keeps changing once in 30 s', async () => {
    const looks = await looksUntil(65_000, (ms) => screen([video(60, 40, ms), 20, 20]));
    assert.deepEqual(
      looks.map(([at]) => at),
      [250, 500, 30_500, 60_500],
    );
  });

  it('looks at a clock with seconds, or a bar that grows, no more often', async () => {
    for (const pieceAt of [
      (ms) => [clock(Math.floor(ms / 1000)), 500, 8],
      (ms) => [solid(ms / 50, 14, GREY), 0, 150],
    ]) {
      time.now = 0;
      const looks = await looksUntil(25_000, (ms) => screen(pieceAt(ms)));
      assert.ok(looks.length <= 2, JSON.stringify(looks));
    }
  });

  it('finds a button that appears right beside a video once it has stood for 3 s', async () => {
    const button = [RED, 272, 60];
    const capture = (ms) => screen([video(240, 140, ms), 20, 20], ...(ms < 2000 ? [] : [button]));
    assertInside(await tiny().waitFor(time.paced(capture), TARGET, QUICK), boxOf(button));
    assert.ok(time.now < 13_000, `${time.now}`);
  });

  it('warns of a blank capture only if the wait ends on it', async () => {
    const warnings = [];
    await withTiny({ onWarning: (message) => warnings.push(message) }, async (locator) => {
      await locator.waitFor(time.paced(film([screen(), screen(HERE)])), TARGET, QUICK);
      assert.deepEqual(warnings, []);
      await assert.rejects(locator.waitFor(screen, TARGET, { timeout: 0 }), { state: 'absent' });
      assert.match(warnings.join(), /is blank/);
    });
  });

  it('takes no look for a caret', async () => {
    const capture = (ms) => screen(...(ms % 1000 < 500 ? [] : [[solid(1, 18, [0, 0, 0]), 200, 100]]));
    assert.equal((await looksUntil(10_000, capture)).length, 1);
  });

  it('looks at a crop of a small change, and at the whole once that has stood for 3 s', async () => {
    const large = (...pieces) => page(1176, 672, ...pieces);
    await withTiny({ zoomImageTokens: 144, cacheBytes: 0 }, async (locator) => {
      const looks = await looksUntil(5000, film([large(), large([text('Saved'), 200, 100])]), locator);
      // 144 tokens are 16 by 9 cells of 28 px.
      assert.deepEqual(
        looks.filter(([at]) => at === 500),
        [[500, 448]],
      );
      assert.deepEqual(
        looks.filter(([, width]) => width === 1176).map(([at]) => at),
        [250, 3500],
      );
    });
  });

  it('finds a button that takes the place of a spinner, beside a clock', async () => {
    const capture = (ms) => screen([clock(ms / 250), 500, 8], ms < 5000 ? spinner(ms, 130, 75) : HERE);
    assertInside(await tiny().waitFor(time.paced(capture), TARGET, QUICK), boxOf(HERE));
    assert.ok(time.now < 15_000, `${time.now}`);
  });

  it('by default outlasts slow looks, and gives up 30 s after the first', async () => {
    const slow = { ...QUICK, ...time.slowLooks(60_000) };
    assertInside(await tiny().waitFor(time.paced(film([screen(), screen(), screen(HERE)])), TARGET, slow), boxOf(HERE));
    time.now = 0;
    const empty = screen();
    await assert.rejects(
      tiny().waitFor(
        time.paced(() => empty),
        TARGET,
        slow,
      ),
      vpsgError('TIMEOUT', 'did not appear within 30000 ms'),
    );
    assert.equal(time.now, 250 + 60_000 + 30_000 + 250);
  });

  it('ends a look that is under way at a timeout that was given', () =>
    assert.rejects(
      tiny().waitFor(() => screen(HERE), TARGET, { timeout: 200, sampler: () => new Promise(() => {}) }),
      vpsgError('TIMEOUT', '200 ms'),
    ));
});

describe('a target that is too small for find', () => {
  const starved = useTiny({ maxImageTokens: 100 });
  const time = useClock();
  const dot = (x, y) => [solid(26, 12, COLOURS.red), x, y];
  const large = (...pieces) => page(3840, 2160, [text('Inbox'), 20, 20], ...pieces);

  it('is found where the frame has changed, and is not gone while it is there or has moved', async () => {
    const [before, after, moved] = [large(), large(dot(2900, 1500)), large(dot(700, 900))];
    assert.equal(await starved().find(after, TARGET, QUICK), null);
    assertInside(await starved().waitFor(time.paced(film([before, after])), TARGET, QUICK), boxOf(dot(2900, 1500)));
    for (const frame of [after, moved]) {
      const gone = starved().waitUntilGone(() => frame, TARGET, { ...QUICK, timeout: 0 });
      await assert.rejects(gone, { code: 'TIMEOUT', state: 'present' });
    }
    const replay = scratch();
    assert.equal(await starved().find(moved, TARGET, { ...QUICK, replay }), null);
    await assert.rejects(
      starved().waitUntilGone(() => moved, TARGET, { ...QUICK, replay, timeout: 0 }),
      { state: 'present' },
    );
    const capture = film([after, after, before]);
    await starved().waitUntilGone(time.paced(capture), TARGET, QUICK);
    assert.equal(capture.count, 3);
  });
});

describe('waitUntilGone', () => {
  const tiny = useTiny({ cacheBytes: 0 });
  const time = useClock();
  const OTHER = [GREEN, 300, 20];
  const wait = (capture, options) => tiny().waitUntilGone(time.paced(capture), TARGET, { ...QUICK, ...options });

  it('returns at once where the target is not there', async () => {
    const capture = film([screen(OTHER)]);
    assert.equal(await wait(capture), undefined);
    assert.equal(capture.count, 1);
  });

  it('pays nothing for a clock, and does not take a move for going', async () => {
    const ticking = [0, 1, 2, 3].map((second) => screen(OTHER, HERE, [clock(second), 500, 300]));
    const capture = film([...ticking, screen(OTHER, THERE), screen(OTHER, THERE), screen(OTHER, THERE), screen(OTHER)]);
    assert.equal((await workOf(() => wait(capture))).encodes, 3);
    assert.ok(capture.count >= 8);
  });

  it('goes on waiting through the blank frames of a reload', async () => {
    const capture = film([screen(HERE), ...Array(10).fill(screen()), screen(HERE)]);
    await assert.rejects(wait(capture), vpsgError('TIMEOUT', 'did not go', 'still there'));
  });

  it('takes a blank frame for gone once it has stood for 3 s, whatever is ignored on it', async () => {
    const ignore = [{ x: 0, y: 0, width: 100, height: 20 }];
    await wait((ms) => screen([clock(ms / 250), 0, 0], ...(ms < 1000 ? [HERE] : [])), { ignore });
    assert.equal(time.now, 4000);
  });

  it('waits for a target that keeps changing, in few looks', async () => {
    const capture = (ms) =>
      screen(OTHER, ...(ms < 10_000 ? [HERE, [text(`${ms / 250}`, COLOURS.red, [255, 255, 255]), 118, 72]] : []));
    assert.equal((await workOf(() => wait(capture))).encodes, 3);
    assert.ok(time.now >= 10_000);
  });

  it('times out while it is there', () =>
    assert.rejects(
      wait(() => screen(HERE), { timeout: 0 }),
      { code: 'TIMEOUT', state: 'present' },
    ));
});
