import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { Locator, VpsgError } from 'vpsg';
import { fc } from './support/property.js';
import { assertUsable, flat, PAGE, useTiny, vpsgError } from './support/tiny.js';

const title = (value) => inspect(value, { maxStringLength: 12, maxArrayLength: 2, breakLength: Infinity });

describe('the options of open', () => {
  for (const [options, name, message] of [
    [{ model: 7 }, 'TypeError', /^model must be .*coloured buttons/],
    [{ preload: 'no' }, 'TypeError', /^preload must be true or false/],
    [{ device: 'tpu' }, 'RangeError', /^device must be 'auto' or/],
    [{ threads: 0 }, 'RangeError', /^threads must be between 1 and/],
    [{ batchSize: 1.5 }, 'RangeError', /^batchSize must be a whole number/],
    [{ maxImageTokens: 32_769 }, 'RangeError', /^maxImageTokens must be between 1 and 32768, got 32769/],
    [{ maxImageTokens: '48' }, 'TypeError', /^maxImageTokens must be a number/],
    [{ cacheBytes: -1 }, 'RangeError', /^cacheBytes must be/],
    [{ exactWeights: 'yes' }, 'TypeError', /^exactWeights must be true or false/],
    [{ signal: {} }, 'TypeError', /^signal must be an AbortSignal/],
    [{ onWarning: 'log' }, 'TypeError', /^onWarning must be a function/],
    [{ cacheDir: 1 }, 'TypeError', /^cacheDir must be a path/],
    [{ maxTokens: 48 }, 'TypeError', /has no 'maxTokens'/],
  ]) {
    it(`refuse ${title(options)}`, () =>
      assert.rejects(Locator.open({ model: 'tiny', ...options }), { name, message }));
  }

  it('name a device that is missing, and those that are there', () => {
    const device = process.platform === 'darwin' ? 'cuda' : 'metal';
    return assert.rejects(Locator.open({ model: 'tiny', device }), vpsgError('DEVICE_UNAVAILABLE', device, 'cpu'));
  });
});

describe('the arguments of locate', () => {
  const tiny = useTiny();
  after(() => assert.throws(() => new Locator(), /Locator.open/));
  afterEach(() => assertUsable(tiny()));

  for (const [target, name, message] of [
    ['', 'RangeError', /^target must be .*not empty/],
    [' \r\n', 'RangeError', /^target must be .*not empty/],
    ['x'.repeat(2001), 'RangeError', /^target must be at most 2000 characters long, got 2001/],
    [undefined, 'TypeError', /^target must be a string/],
  ]) {
    it(`refuse the target ${title(target)}`, () => assert.rejects(tiny().locate(PAGE, target), { name, message }));
  }

  const steps = async (target) =>
    (await tiny().locate(flat(56, 56), target, { guidance: false })).steps.map(({ candidates }) => candidates);

  for (const start of ['田'.repeat(1999), 'a\0']) {
    it(`read a target to its end after ${title(start)}`, async () => {
      assert.notDeepEqual(await steps(`${start}b`), await steps(`${start}c`));
    });
  }

  it('read half a surrogate pair as the replacement character', async () => {
    assert.deepEqual(await steps('\ud800'), await steps('\ufffd'));
  });

  for (const [options, name, message] of [
    [null, 'TypeError', /^options must be an object/],
    [{ guidance: { decay: 4 } }, 'RangeError', /^guidance.decay must be between 0 and 1, got 4$/],
    [{ guidance: { alpha: Number.NaN } }, 'RangeError', /^guidance.alpha/],
    [{ guidance: { plausibility: -1 } }, 'RangeError', /^guidance.plausibility/],
    [{ guidance: { seeds: [] } }, 'RangeError', /^guidance.seeds/],
    [{ guidance: { seeds: Array(33).fill(1) } }, 'RangeError', /1 to 32 seeds/],
    [{ guidance: { seeds: [1, 2 ** 32] } }, 'RangeError', /^guidance.seeds\[1\]/],
    [{ guidance: { lazy: 1 } }, 'TypeError', /^guidance.lazy must be true or false/],
    [{ guidance: { seed: 1 } }, 'TypeError', /has no 'seed'/],
    [{ zoom: -1 }, 'RangeError', /^zoom/],
    [{ zoom: 1.5 }, 'RangeError', /^zoom must be a whole number/],
    [{ zoom: true }, 'TypeError', /^zoom must be 'auto' or/],
    [{ guidance: { shuffle: 'both' } }, 'RangeError', /^guidance.shuffle/],
    [{ region: [0, 0, 9, 9] }, 'TypeError', /^region.x must be a number/],
    [{ region: { x: 0, y: 0, width: 0, height: 9 } }, 'RangeError', /^region.width/],
    [{ region: { x: 1280, y: 0, width: 9, height: 9 } }, 'RangeError', /^region must be a part of the image/],
    [{ threshold: 50 }, 'RangeError', /^threshold must be between 0 and 1/],
    [{ timeout: 2 ** 31 }, 'RangeError', /^timeout/],
    [{ interval: -1 }, 'RangeError', /^interval/],
    [{ sampler: 'greedy' }, 'TypeError', /^sampler must be a function/],
    [{ prompt: { answer: 'At ' } }, 'RangeError', /^prompt.answer .*opening bracket/],
    [{ prompt: { system: 'x'.repeat(8001) } }, 'RangeError', /^prompt.system/],
  ]) {
    it(`refuse ${title(options)}`, () => assert.rejects(tiny().locate(PAGE, 'it', options), { name, message }));
  }

  it('refuse a prompt that the target swells past the limit', () => {
    const call = tiny().locate(PAGE, 'x'.repeat(2000), { prompt: { user: '{target}'.repeat(9) } });
    return assert.rejects(call, { name: 'RangeError', message: /16000 characters once filled/ });
  });

  it('end in an answer or a typed error, whatever they are', () => {
    const any = fc.anything({ withBigInt: true, withTypedArray: true, withNullPrototype: true, maxDepth: 1 });
    const some = (...keys) => fc.record(Object.fromEntries(keys.map((key) => [key, any])), { requiredKeys: [] });
    const image = fc.oneof(
      any,
      some('data', 'width', 'height', 'stride', 'format', 'premultiplied', 'byteWidth', 'bounds').map((part) => ({
        ...flat(2, 2),
        ...part,
      })),
    );
    const options = fc.oneof(
      fc.constant({}),
      some('guidance', 'zoom', 'region', 'threshold', 'prompt', 'sampler', 'signal'),
      fc.record({ guidance: some('alpha', 'decay', 'seeds') }),
    );
    const typed = (error) => {
      const misuse =
        (error instanceof TypeError || error instanceof RangeError) && /must be|has no/.test(error.message);
      assert.ok(misuse || error instanceof VpsgError, error.stack);
    };
    return fc.assert(
      fc.asyncProperty(image, fc.oneof(any, fc.constant('it')), options, (...args) =>
        tiny()
          .locate(...args)
          .then(({ x, y }) => assert.ok(Number.isInteger(x) && Number.isInteger(y), `(${x}, ${y})`), typed),
      ),
    );
  });
});
