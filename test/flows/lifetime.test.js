import assert from 'node:assert/strict';
import { copyFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Locator } from 'vpsg';
import { Queue } from '../../dist/queue.js';
import { scratch, script, TINY_MODEL, TINY_PROJECTOR } from '../support/files.js';
import { boxOf, page } from '../support/pages.js';
import { byPass } from '../support/scenes.js';
import { RED } from '../support/screens.js';
import { assertInside, flat, useTiny, vpsgError, withTiny } from '../support/tiny.js';
import { workOf } from '../support/work.js';

const BUTTON = [RED, 100, 60];
const SCREEN = page(280, 168, BUTTON);
const click = async (locator, options) =>
  assertInside(await locator.locate(SCREEN, 'the red button', { guidance: false, ...options }), boxOf(BUTTON));

describe('idle', () => {
  it('frees the model and its cache between calls, but not during one', () =>
    withTiny({ idle: 20 }, async (locator) => {
      const slowly = ({ candidates }) =>
        sleep(
          15,
          candidates.reduce((a, b) => (b.logProbs[0] > a.logProbs[0] ? b : a)),
        );
      const twice = () => Promise.all([click(locator, { sampler: slowly }), click(locator)]);
      assert.equal((await workOf(twice)).encodes, 1);
      await sleep(60);
      assert.equal((await workOf(twice)).encodes, 1);
    }));

  it('needs no model for a replay, and names a file that has gone meanwhile', async () => {
    const [model, replay] = [join(scratch(), 'model.gguf'), join(scratch(), 'flow.json')];
    copyFileSync(TINY_MODEL, model);
    await withTiny({ model, projector: TINY_PROJECTOR, idle: 0 }, async (locator) => {
      await click(locator, { replay });
      await sleep(20);
      renameSync(model, `${model}.away`);
      await click(locator, { replay });
      await assert.rejects(click(locator), vpsgError('MODEL_NOT_FOUND', model));
      renameSync(`${model}.away`, model);
      await click(locator);
    });
  });

  it('does not keep the process alive', async () => {
    const { code } = await script("import { Locator } from 'vpsg'; await Locator.open({ model: 'tiny', idle: 1e9 });", {
      timeout: 60_000,
    });
    assert.equal(code, 0);
  });
});

describe('a locator with no model, or with preload: false', () => {
  it('says that a call needs a model, and stays usable', async () => {
    const locator = await Locator.open();
    for (const call of ['locate', 'find', 'findAll', 'ask']) {
      await assert.rejects(locator[call](SCREEN, 'it'), vpsgError('MODEL_NEEDED', 'Locator.open'));
    }
    await assert.rejects(
      locator.waitFor(() => SCREEN, 'it'),
      vpsgError('MODEL_NEEDED'),
    );
    assert.throws(() => locator.device, vpsgError('MODEL_NEEDED', 'no model'));
    await locator.close();
    await assert.rejects(Locator.open({ projector: TINY_PROJECTOR }), /projector needs a model/);
  });

  it('opens its model at the first call that needs it, and again after that has failed', async () => {
    const model = join(scratch(), 'model.gguf');
    const replay = join(scratch(), 'flow');
    await withTiny({}, (locator) => click(locator, { replay }));
    await withTiny({ model, projector: TINY_PROJECTOR, preload: false }, async (locator) => {
      await click(locator, { replay });
      assert.throws(() => locator.profile, vpsgError('MODEL_NEEDED', 'yet'));
      await assert.rejects(click(locator), vpsgError('MODEL_NOT_FOUND', model));
      copyFileSync(TINY_MODEL, model);
      await click(locator);
      assert.equal(locator.profile.maxImageTokens, 256);
    });
  });

  it('refuses a misspelt name at once', () =>
    assert.rejects(Locator.open({ model: 'tniy', preload: false }), vpsgError('MODEL_NOT_FOUND')));
});

describe('timeout', () => {
  const tiny = useTiny();
  const stuck = { sampler: () => new Promise(() => {}) };

  it('ends every kind of call, while it runs or waits its turn, and leaves the locator usable', async () => {
    const options = { ...stuck, timeout: 300 };
    const first = tiny().locate(SCREEN, 'it', { ...stuck, timeout: 600 });
    const waiting = [
      ...['locate', 'find', 'findAll', 'ask'].map((call) => tiny()[call](SCREEN, 'it', options)),
      ...['locateMany', 'findMany'].map((call) => tiny()[call](SCREEN, ['it'], options)),
      tiny().prepare(SCREEN, options),
    ];
    await Promise.all(waiting.map((call) => assert.rejects(call, vpsgError('TIMEOUT', '300 ms'))));
    await assert.rejects(first, (error) => vpsgError('TIMEOUT', '600 ms')(error) && Buffer.isBuffer(error.frame));
    await click(tiny());
  });

  it('of 0 is one look, so that calls can share the options of a wait', () =>
    click(tiny(), { timeout: 0, interval: 5 }));
});

describe('onProgress', () => {
  const tiny = useTiny({ maxImageTokens: 50 });

  it('hears each stage of each pass once and in order, with its window', async () => {
    const heard = [];
    const onProgress = ({ pass, stage, window: { x, width } }) => heard.push(`${pass} ${stage} ${x}+${width}`);
    await tiny().locate(flat(1120, 560), 'it', { zoom: 1, sampler: byPass('140, 70]', '9, 9]'), onProgress });
    const stages = (pass, window) => ['encode', 'prefill', 'answer'].map((stage) => `${pass} ${stage} ${window}`);
    assert.deepEqual(heard, [...stages(0, '0+1120'), ...stages(1, '280+560')]);
  });

  it('rejects the call with what it throws, and leaves the locator usable', async () => {
    await assert.rejects(click(tiny(), { onProgress: () => assert.fail('mine') }), /mine/);
    await click(tiny());
  });
});

describe('the queue', () => {
  const never = () => new Promise(() => {});

  it('refuses at once past 4,096 waiting calls, and has room again once they are aborted', () =>
    withTiny({}, async (locator) => {
      const stop = new AbortController();
      const calls = Array.from({ length: 4097 }, () =>
        locator.locate(flat(28, 28), 'it', { sampler: never, signal: stop.signal }),
      );
      await assert.rejects(click(locator), vpsgError('QUEUE_FULL', '4096 calls'));
      stop.abort();
      assert.ok((await Promise.allSettled(calls)).every(({ reason }) => reason === stop.signal.reason));
      await click(locator);
    }));

  it('refuses past 4 GiB of images', async () => {
    const queue = new Queue();
    for (const bytes of [0, 2 ** 31, 2 ** 31]) queue.run(never, undefined, bytes);
    await assert.rejects(queue.run(never, undefined, 1), vpsgError('QUEUE_FULL', '4096 MiB'));
  });

  it('frees the pixels of an aborted call while another runs', async () => {
    const { stdout, stderr } = await script(
      `import { Locator } from 'vpsg';
      const locator = await Locator.open({ model: 'tiny' });
      const image = { data: new Uint8Array(3e7), width: 4000, height: 2500, format: 'rgb' };
      locator.locate(image, 'it', { guidance: false, sampler: () => new Promise(() => {}) }).catch(() => {});
      const kept = [];
      for (let i = 0; i < 10; i++) {
        const stop = new AbortController();
        if (i % 2) stop.abort();
        const call = locator.locate(image, 'it', { signal: stop.signal });
        stop.abort();
        kept.push(stop, await call.catch(() => {}));
      }
      for (let i = 0; i < 5; i++) await new Promise((done) => setTimeout(done, 20, gc()));
      console.log(Math.round(process.memoryUsage().arrayBuffers / 3e7), kept.length);
      await locator.close();`,
      { env: { ...process.env, NODE_OPTIONS: '--expose-gc' } },
    );
    // The caller's own, and the running call's copy.
    assert.match(stdout, /^[12] 20\n$/, stderr);
  });
});
