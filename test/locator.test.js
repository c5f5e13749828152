import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { defaultSampler, Locator } from 'vpsg';
import { script } from './support/files.js';
import { assertInside, assertUsable, flat, PAGE, pages, RED, useTiny, vpsgError, withTiny } from './support/tiny.js';

describe('locate', () => {
  const tiny = useTiny();

  for (const guidance of [true, false]) {
    it(`hits the buttons of real pages, ${guidance ? 'guided' : 'plain'}`, async () => {
      for (const { image, target, box } of pages) assertInside(await tiny().locate(image, target, { guidance }), box);
    });
  }

  it('reports times that add up', async () => {
    const { total, ...stages } = (await tiny().locate(PAGE, RED.target)).timings;
    assert.deepEqual(Object.keys(stages), ['input', 'encode', 'prefill', 'answer']);
    assert.ok(Math.abs(Object.values(stages).reduce((a, b) => a + b) - total) < 0.01);
  });

  it('answers overlapping calls in order, each for its own image, around one that fails', async () => {
    const order = [];
    const some = pages.slice(0, 8);
    const call = ({ image, target }, i) =>
      tiny()
        .locate(image, target)
        .finally(() => order.push(i));
    const results = await Promise.allSettled([{ image: 'gone.png', target: 'it' }, ...some].map(call));
    assert.deepEqual(order, [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    assert.equal(results[0].reason.code, 'IMAGE_NOT_FOUND');
    for (const [i, { box }] of some.entries()) assertInside(results[i + 1].value, box);
  });

  it('works on two locators at once', () =>
    withTiny({}, (other) => Promise.all([assertUsable(other), assertUsable(tiny())])));
});

describe('a signal', () => {
  const tiny = useTiny({ maxImageTokens: 4096 });
  const reason = new Error('enough');
  const isReason = (error) => error === reason;
  const small = async () => (await tiny().locate(flat(100, 100), RED.target)).steps;

  it('stops open', () => assert.rejects(Locator.open({ model: 'tiny', signal: AbortSignal.abort(reason) }), isReason));

  it('stops a call at any moment, and changes no later answer', async () => {
    const expected = await small();
    for (const delay of [0, 20, 100, 400, 1500]) {
      const controller = new AbortController();
      const sampler = () => new Promise(() => {});
      const call = tiny().locate(flat(1920, 1080), 'it', { signal: controller.signal, sampler });
      await setTimeout(delay);
      controller.abort(reason);
      await assert.rejects(call, isReason);
      assert.deepEqual(await small(), expected);
    }
  });

  it('takes a waiting call out of the queue, and leaves the running one alone', async () => {
    const running = small();
    const sampler = () => assert.fail('it ran');
    await assert.rejects(tiny().locate(PAGE, 'it', { signal: AbortSignal.abort(reason), sampler }), isReason);
    assert.deepEqual(await running, await small());
  });
});

describe('close', () => {
  it('is safe twice, and later calls say that the locator is closed', async () => {
    const locator = await Locator.open({ model: 'tiny' });
    await Promise.all([locator.close(), locator[Symbol.asyncDispose]()]);
    await assert.rejects(locator.locate(PAGE, RED.target), vpsgError('CLOSED', 'is closed'));
  });

  it('rejects the running call and those that wait', async () => {
    const locator = await Locator.open({ model: 'tiny' });
    const sampler = (step) => {
      locator.close();
      return defaultSampler(step);
    };
    const calls = [locator.locate(PAGE, RED.target, { sampler }), locator.locate(PAGE, RED.target)];
    await Promise.all(calls.map((call) => assert.rejects(call, vpsgError('CLOSED'))));
    await locator.close();
  });
});

describe('the process', () => {
  const open = `const { Locator } = await import('vpsg');
    const locator = await Locator.open({ model: 'tiny', maxImageTokens: 4096 });`;
  const busy = `${open} locator.locate({ data: new Uint8Array(3e6), width: 1e3, height: 1e3, format: 'rgb' }, 'it');`;
  const worker = (source) => {
    const script = `(async () => { ${source} require('node:worker_threads').parentPort.postMessage(0); })()`;
    return `import { Worker } from 'node:worker_threads';
      const worker = new Worker(${JSON.stringify(script)}, { eval: true, execArgv: [] });
      const terminate = () => setTimeout(() => worker.terminate(), 150);
      worker`;
  };

  for (const [when, source] of [
    ['by itself with a locator open', `${open} await locator.locate('examples/page.png', 'it');`],
    ['on process.exit() while idle', `${open} process.exit();`],
    ['after a call in a worker', worker(`${open} await locator.locate('examples/page.png', 'it');`)],
    ['after an idle worker is terminated', `${worker(`${open} setInterval(() => {}, 99);`)}.on('message', terminate);`],
    [
      'on process.exit() while a worker is in mid-call',
      `${worker(busy)}.on('message', () => setTimeout(process.exit, 150));`,
    ],
    ['on process.exit() in mid-call', `${busy} setTimeout(() => process.exit(), 150);`],
    ['after a worker is terminated in mid-call', `${worker(busy)}.on('message', terminate);`],
  ]) {
    it(`ends in silence ${when}`, async () => {
      assert.deepEqual(await script(source), { code: 0, stdout: '', stderr: '' });
    });
  }
});
