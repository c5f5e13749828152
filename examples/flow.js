// Ten steps on a page that ticks, slides and spins.
//   node flow.js              asks the model at every step
//   node flow.js FOLDER       also records its answers in FOLDER, and replays those that are there
//   node flow.js FOLDER only  replays every step, with no model at all
// CHROMIUM names the browser, if it is not Playwright's own. The default model, tiny, knows only coloured buttons.
import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import { Locator } from 'vpsg';

const replay = process.argv[2];
const replayMode = /** @type {import('vpsg').LocateOptions['replayMode']} */ (process.argv[3]);
const model = replayMode === 'only' ? undefined : (process.env.VPSG_MODEL ?? 'tiny');

const locator = await Locator.open({ model, onWarning: console.warn });
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  const page = await browser.newPage({ viewport: { width: 900, height: 560 } });
  await page.goto(new URL('flow.html', import.meta.url).href);

  // An answer is replayed only on the same picture, and the clock is never the same twice.
  const clock = await page.locator('time').boundingBox();
  assert.ok(clock);
  const options = { replay, replayMode, ignore: [clock] };

  /**
   * The mouse takes CSS pixels. Animations are stilled, since no later run would catch one at the same moment.
   * @type {() => Promise<Buffer>}
   */
  const capture = () => page.screenshot({ scale: 'css', animations: 'disabled' });

  /** @type {(target: string, region?: import('vpsg').Rectangle) => Promise<void>} */
  const click = async (target, region) => {
    const { x, y, replayed } = await locator.waitFor(capture, target, { ...options, region });
    await page.mouse.click(x, y);
    // Whatever came under the pointer next would take on its hover colour, in some runs sooner than in others.
    await page.mouse.move(0, 0);
    console.log(`${target}: ${await page.textContent('output')}${replayed ? ' (replayed)' : ''}`);
  };
  /** @type {() => Promise<import('vpsg').Location[]>} */
  const deleteButtons = async () => locator.findAll(await capture(), 'the red button', options);

  await click('the blue button');
  // To a model that knows only colours, the spinner is a purple button.
  await locator.waitUntilGone(capture, 'the purple button', options);
  assert.equal((await deleteButtons()).length, 4);
  // A real model could be told "Delete, in the second row".
  await click('the red button', { x: 0, y: 184, width: 900, height: 84 });
  await click('the yellow button');
  assert.equal((await deleteButtons()).length, 3);
  // The wheel returns before the page has scrolled, so what follows it has to be a wait.
  await page.mouse.wheel(0, 2000);
  await click('the green button');
  const [saved, failed] = await locator.findMany(await capture(), ['the cyan button', 'the red button'], options);
  assert.ok(saved && !failed);
  await click('the cyan button');
  assert.equal((await locator.ask(await capture(), 'the cyan button', options)).yes, false);
} finally {
  await browser.close();
  await locator.close();
}
