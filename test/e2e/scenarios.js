// The main script of the packaged app in electron.js. It runs the scenario that VPSG_SCENARIO names, and prints
// what came of it.
import { subscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { app, BrowserWindow, nativeImage } from 'electron';
import { Locator as InProcess } from 'vpsg';
import { captureDisplay, defaultSampler, draw, Locator, VpsgError } from 'vpsg/electron';

const RED = 'the red button';
const grey = (side) => ({ data: new Uint8Array(3 * side * side).fill(99), width: side, height: side, format: 'rgb' });
const pointOf = ({ x, y }) => ({ x, y });
const failureOf = (error) => ({ typed: error instanceof VpsgError, code: error.code, message: error.message });
const engines = () => app.getAppMetrics().filter(({ name }) => name === 'vpsg');
const loaded = (name) => readFileSync('/proc/self/maps', 'utf8').includes(name);
const working = () => new Promise((resolve) => subscribe('vpsg:image-work', resolve)).then(() => sleep(50));

/** A copy of `image` in which one channel of the top left pixel is off by `amount`. */
function withFirstPixelChanged(image, amount) {
  const bitmap = image.toBitmap();
  bitmap[0] += bitmap[0] < 128 ? amount : -amount;
  return nativeImage.createFromBitmap(bitmap, image.getSize());
}

const scenarios = {
  /** Types into the example as a user would, and reads what its page says. */
  async example({ targets }) {
    await import('./main.js');
    const [, { webContents }] = await once(app, 'browser-window-created');
    await once(webContents, 'did-finish-load');
    const page = (code) => webContents.executeJavaScript(code);
    const reports = [];
    for (const target of targets) {
      await page("document.querySelector('input').select(); document.querySelector('output').textContent = 'Typing'");
      await webContents.insertText(target);
      await sleep(1500); // for the window to reach the screen
      await page("document.querySelector('form').requestSubmit()");
      const status = () => page("document.querySelector('output').textContent");
      while (['Looking', 'Typing'].includes(await status())) await sleep(100);
      await sleep(1000); // for the click to reach the page
      reports.push([await status(), await page("!document.querySelector('#mark').hidden")]);
    }
    const [dip, physical] = [await captureDisplay(), await captureDisplay({ units: 'physical' })];
    return { reports, pixels: dip.image.getSize(), dip: dip.bounds, physical: physical.bounds };
  },

  /** Shows a window of each colour, and tells in which pixels each capture has it. */
  async monitors({ windows, captures }) {
    const shown = windows.map(({ colour, ...place }) => {
      return new BrowserWindow({ ...place, frame: false, backgroundColor: `#${colour}` });
    });
    await Promise.all(shown.map((window) => window.loadURL('about:blank')));
    const take = async (options) => {
      const { image, bounds } = await captureDisplay(options);
      const [bgra, { width, height }] = [image.toBitmap(), image.getSize()];
      const boxes = windows.map(({ colour }) => {
        const pixel = Buffer.from(`ff${colour}`, 'hex').reverse();
        const at = [bgra.indexOf(pixel) / 4, bgra.lastIndexOf(pixel) / 4];
        return at[0] < 0 ? null : at.flatMap((index) => [index % width, Math.floor(index / width)]);
      });
      return { bounds, width, height, boxes };
    };
    for (let tries = 0; tries < 20 && (await take()).boxes.includes(null); tries++) await sleep(500);
    const results = [];
    for (const options of captures) results.push(await take(options));
    return results;
  },

  async inputs({ page, hosted }) {
    const warnings = [];
    const locator = await (hosted ? Locator : InProcess).open({
      model: 'tiny',
      onWarning: (text) => warnings.push(text),
    });
    const image = nativeImage.createFromPath(page);
    const doubled = nativeImage.createFromBuffer(readFileSync(page), { scaleFactor: 2 });
    const options = { guidance: false, zoom: 0 };
    const points = [];
    for (const each of [page, readFileSync(page), image, doubled, image.toDataURL(), image.toJPEG(95)]) {
      points.push(pointOf(await locator.locate(each, RED, options)));
    }
    const samplers = new Set();
    const sampler = (step) => samplers.add(process.pid) && defaultSampler(step);
    await locator.locate(image.resize({ width: 150 }), RED, { sampler });
    const failures = [];
    for (const each of [nativeImage.createEmpty(), Buffer.from('GIF89a'), readFileSync(page).subarray(0, 99)]) {
      failures.push(await locator.locate(each, RED).catch(failureOf));
    }
    const facts = { sharp: loaded('libvips'), kernelsHere: loaded('ggml-cpu'), samplerHere: samplers.has(process.pid) };
    await locator.close();
    await sleep(500);
    return { points, warnings, failures, ...facts, left: engines().length };
  },

  async flow({ page, replay }) {
    const locator = await Locator.open({ model: 'tiny', idle: 50 });
    const [image, stages] = [nativeImage.createFromPath(page), new Set()];
    const waited = await locator.waitFor(() => image, RED, { replay, onProgress: ({ stage }) => stages.add(stage) });
    await sleep(500); // so that the model is freed
    const again = await locator.find(image, RED, { replay });
    const all = await locator.findAll(image, RED);
    const none = await locator.findMany(grey(200), [RED, RED]);
    const { yes } = await locator.ask(image, RED);
    await locator.waitUntilGone(() => grey(200), RED);
    const marked = nativeImage.createFromBuffer(await draw(image, all)).getSize();
    await locator.close();
    const points = [waited, again, ...all].map(pointOf);
    return { points, replayed: again.replayed, none, yes, marked, stages: [...stages] };
  },

  /** Records with a model that is loaded late, and then replays with none. */
  async replay({ page, replay }) {
    const image = nativeImage.createFromPath(page);
    const options = { replay, replayFrames: true };
    const lazy = await Locator.open({ model: 'tiny', preload: false });
    const processes = { opened: engines().length };
    const recorded = await lazy.find(image, RED, options);
    processes.asked = engines().length;
    await lazy.close();
    while (engines().length > 0) await sleep(100);

    const unused = await Locator.open({ model: 'tiny', preload: false });
    const modelless = await Locator.open();
    const faint = withFirstPixelChanged(image, 2);
    const replayed = [await unused.find(image, RED, options), await modelless.waitFor(() => faint, RED, options)];
    const changed = withFirstPixelChanged(image, 100);
    const miss = await modelless.find(changed, RED, { ...options, replayMode: 'only' }).catch((error) => error);
    const needed = await modelless.find(changed, RED, options).catch(failureOf);
    processes.replayed = engines().length;
    await unused.close();
    await modelless.close();
    return {
      points: [recorded, ...replayed].map(pointOf),
      replayed: replayed.map((location) => location.replayed),
      miss: { code: miss.code, changed: miss.changed, frame: nativeImage.createFromBuffer(miss.frame).getSize() },
      needed: { typed: needed.typed, code: needed.code },
      processes,
      sharp: loaded('libvips'),
    };
  },

  async crash({ files, page }) {
    const locator = await Locator.open({ ...files, maxImageTokens: 40 });
    const locate = async () => (await locator.locate(page, RED, { guidance: false, zoom: 0 })).steps;
    const before = await locate();
    const call = locator.locate(grey(200), RED, { sampler: () => sleep(60_000) }).catch(failureOf);
    await working();
    process.kill(engines()[0].pid, 'SIGKILL');
    const waiting = locate();
    return { before, failure: await call, after: await waiting };
  },

  async idleCrash({ page }) {
    const locator = await Locator.open({ model: 'tiny' });
    process.kill(engines()[0].pid, 'SIGSEGV');
    while (engines().length > 0) await sleep(100);
    return pointOf(await locator.locate(page, RED));
  },

  async turned({ files }) {
    const locator = await Locator.open({ model: 'tiny' });
    return Promise.all(files.map((file) => locator.locate(file, RED, { zoom: 0 }).then(pointOf)));
  },

  async dropped({ page }) {
    const kept = await Locator.open({ model: 'tiny' });
    await Locator.open({ model: 'tiny' }).then(() => {});
    for (let tries = 0; tries < 100 && engines().length > 1; tries++) {
      await sleep(100);
      gc();
    }
    return { left: engines().length, ...pointOf(await kept.locate(page, RED)) };
  },

  async abort({ page }) {
    const locator = await Locator.open({ model: 'tiny', maxImageTokens: 1196 });
    const controller = new AbortController();
    const call = locator.locate(grey(900), RED, { signal: controller.signal }).catch((reason) => reason);
    await working();
    controller.abort('enough');
    const [reason, { steps }] = [await call, await locator.locate(page, RED, { guidance: false })];
    const closed = locator.locate(grey(900), RED).catch(failureOf);
    await working();
    await locator.close();
    return { reason, steps: steps.length, closed: (await closed).code };
  },

  async quit({ hosted, busy }) {
    const locator = await (hosted ? Locator : InProcess).open({ model: 'tiny', maxImageTokens: 4096 });
    if (busy) await Promise.race([locator.locate(grey(1500), RED).catch(() => {}), working()]);
    return 'quitting';
  },

  async device({ hosted, page }) {
    const locator = await (hosted ? Locator : InProcess).open({ model: 'tiny' });
    return { point: pointOf(await locator.locate(page, RED, { guidance: false })), device: locator.device };
  },

  open: ({ files }) => InProcess.open(files).then((locator) => locator.locate(grey(56), RED).then(pointOf), failureOf),
};

const { name, ...given } = JSON.parse(process.env.VPSG_SCENARIO);
app
  .whenReady()
  .then(() => scenarios[name](given))
  .catch((error) => ({ thrown: error.stack }))
  .then((result) => process.stdout.write(`RESULT ${JSON.stringify(result)}\n`, () => app.quit()));
