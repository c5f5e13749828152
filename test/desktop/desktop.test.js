// What needs no display. test/e2e/desktop.e2e.js has the rest.
import assert from 'node:assert/strict';
import { capture, click, type } from 'vpsg/desktop';
import { captureOf } from '#lib/desktop/capture.js';
import { moveTo } from '#lib/desktop/input.js';
import { sighting } from '#lib/desktop/sighting.js';
import { script } from '../support/files.js';
import { scene } from '../support/scenes.js';
import { assertInside, useTiny, vpsgError } from '../support/tiny.js';

const rectangle = (x, y, width, height) => ({ x, y, width, height });

describe('vpsg/desktop', () => {
  const locator = useTiny();

  it("is not loaded by import 'vpsg', and nor is MCP or a package of theirs", async () => {
    const loaded = async (entry) => {
      const { stdout } = await script(`
        import { Session } from 'node:inspector';
        await import('${entry}');
        const session = new Session();
        session.connect();
        session.on('Debugger.scriptParsed', ({ params }) => console.log(params.url));
        session.post('Debugger.enable');`);
      return stdout
        .split('\n')
        .filter((url) => /dist\/(desktop|mcp)\/|modelcontext|node-screenshots|robotjs/.test(url));
    };
    assert.deepEqual(await loaded('vpsg'), []);
    assert.match((await loaded('#lib/mcp/server.js')).join(), /^(?=.*modelcontext)(?=.*dist\/desktop)/);
  });

  it('checks its arguments before it touches the desktop', async () => {
    await assert.rejects(capture({ display: -1 }), /^RangeError: display must be between 0/);
    await assert.rejects(capture({ dispaly: 1 }), /^TypeError: options has no 'dispaly'/);
    await assert.rejects(click(null), /^TypeError: point must be \{ x, y \}, got null/);
    await assert.rejects(click({ x: Number.NaN, y: 1 }), /^RangeError: point.x/);
    await assert.rejects(click({ x: 1, y: 1 }, { button: 'back' }), /^RangeError: button/);
    await assert.rejects(type('a\x1bb'), /^RangeError: text must be/);
  });

  it('joins a Retina display and a plain one left of it, so that points are right on both', async () => {
    const monitor = (bounds, scale, buttons) => {
      const { data, width, height } = scene(scale * bounds.width, scale * bounds.height, buttons);
      const padded = new Uint8Array(4 * width * height).map((_, i) => (i % 4 === 3 ? 0 : data[i - (i >> 2)]));
      return { bounds, grab: async () => ({ data: padded, width, height }) };
    };
    const retina = monitor(rectangle(0, 0, 140, 112), 2, { red: [170, 140, 250, 190] });
    const plain = monitor(rectangle(-150, -28, 140, 112), 1, { blue: [20, 30, 60, 55] });
    const all = await captureOf([retina, plain], false);
    assert.deepEqual([all.bounds, all.image.width, all.image.height], [rectangle(-150, -28, 290, 140), 580, 280]);
    assertInside(await locator().find(all, 'the red button'), [85, 70, 125, 95]);
    assertInside(await locator().find(all, 'the blue button'), [-130, 2, -90, 27]);
  });

  describe('before a click', () => {
    const [first, second] = [
      [170, 140, 250, 190],
      [30, 30, 110, 80],
    ];
    /** The screen changes while the model looks at it. */
    const sight = (after) => {
      let screen = scene(280, 224, { red: first });
      const onProgress = () => {
        screen = scene(280, 224, after);
      };
      return sighting(locator(), async () => screen, 'the red button', { onProgress });
    };

    it('follows a target that has moved', async () => assertInside(await sight({ red: second }), second));
    it('takes a target that pulses in its place', async () => {
      let captures = 0;
      const pulsing = async () => scene(280, 224, { red: first.with(2, 250 + (captures++ % 5)) });
      assertInside(await sighting(locator(), pulsing, 'the red button', { interval: 0 }), first);
    });
    it('gives up a target that has gone', async () => assert.equal(await sight({ blue: first }), null));
    it('waits for a target to appear only if it is given a timeout', async () => {
      const sightLate = (options) => {
        let captures = 0;
        const capture = async () => scene(280, 224, captures++ < 2 ? {} : { red: first });
        return sighting(locator(), capture, 'the red button', { interval: 0, guidance: false, ...options });
      };
      assert.equal(await sightLate(), null);
      assertInside(await sightLate({ timeout: 60_000 }), first);
    });

    /** robotjs, with a pointer that ends up where `lands` says. */
    function devices(told, lands) {
      let pointer;
      const moveMouse = (x, y) => {
        pointer = lands({ x, y });
      };
      return { updateScreenMetrics() {}, getDisplays: () => told, moveMouse, getMousePos: () => pointer };
    }
    const screens = [rectangle(0, 0, 3000, 1500), rectangle(3000, 0, 1000, 900)];

    it('refuses a point in a gap, and a pointer that did not arrive', async () => {
      const held = devices(screens, () => ({ x: 5, y: 5 }));
      await assert.rejects(moveTo(held, screens, { x: 3500, y: 900 }, false), /^RangeError: point must be on one of/);
      await assert.rejects(moveTo(held, screens, { x: 50, y: 5 }, false), vpsgError('POINTER_MOVED', 'is at 5, 5'));
    });

    it('reaches a pixel on Windows, whose desktop is divided by the scale', async () => {
      const sent = [];
      const told = [rectangle(0, 0, 2000, 1000), rectangle(2000, 0, 667, 600)];
      await moveTo(
        devices(told, (point) => sent.push(point) && point),
        screens,
        { x: 3300, y: 600 },
        true,
      );
      assert.deepEqual(sent, [{ x: 2200, y: 400 }]);
    });
  });
});
