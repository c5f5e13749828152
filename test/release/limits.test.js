import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { Locator, pull } from 'vpsg';
import { useHub } from './hub.js';
import { misuse, TINY, useTiny, withTiny } from './support.js';

const IMAGE = { data: new Uint8Array(3 * 28 * 28), width: 28, height: 28, format: 'rgb' };
const RECTANGLE = { x: 0, y: 0, width: 28, height: 28 };
const seeds = (length) => Array.from({ length }, (_, i) => i);
const letters = (length) => 'a'.repeat(length);

// Each row has the values that are taken, those that get a RangeError, and those that get a TypeError.
const number = (least, most, more = []) => [
  [least, most, undefined],
  [least - 0.001, most + 0.001, NaN, Infinity, ...more],
  ['1', null, true, 1n],
];
const whole = (least, most) => number(least, most, [least - 1, most + 1, least + 0.5]);
const BOOLEAN = [[true, false, undefined], [], [0, 'true', null]];
const CALLBACK = [[undefined], [], ['a function', {}, null]];
const SIGNAL = [[new AbortController().signal, undefined], [], [new AbortController(), { aborted: false }, null]];
const TEXT = [['', letters(8000), undefined], [letters(8001)], [1, null]];
const CORNER = [
  [-0.5, 27],
  [NaN, Infinity, -1e9 - 1],
  ['0', null, undefined],
];
const SIDE = [
  [1, 1.5, 1e9],
  [0.999, -1, 1e9 + 1, NaN, Infinity],
  ['1', null, undefined],
];
const NOT_PATHS = [1, '', null, new URL('data:,model')];

const CALL = {
  guidance: [[true, false, {}, undefined], [], [0, 'on', null, []]],
  'guidance.alpha': number(0, 100),
  'guidance.decay': number(0, 1),
  'guidance.plausibility': number(0, 1),
  'guidance.seeds': [
    [[0], [2 ** 32 - 1], [1, 1], seeds(32), undefined],
    [[], seeds(33), [-1], [2 ** 32], [1.5], [NaN], [Infinity]],
    [1, '1,2', null, ['1'], [null], new Array(1), Uint32Array.of(1), new Set([1])],
  ],
  'guidance.shuffle': [
    ['decoder', 'encoder', undefined],
    ['Decoder', ''],
    [1, null],
  ],
  'guidance.lazy': BOOLEAN,
  zoom: [
    ['auto', 0, 16, undefined],
    [-1, 17, 0.5, NaN, Infinity],
    ['AUTO', '1', true, null],
  ],
  region: [[undefined], [{ ...RECTANGLE, x: 28 }], ['0,0,1,1', [0, 0, 1, 1], {}, null]],
  'region.x': CORNER,
  'region.y': CORNER,
  'region.width': SIDE,
  'region.height': SIDE,
  prompt: [[{}, undefined], [], ['{target}', [], null]],
  'prompt.system': TEXT,
  'prompt.user': TEXT,
  'prompt.question': TEXT,
  'prompt.answer': [
    ['[', 'click(', `${letters(7999)}[`, undefined],
    ['', '[ ', '[\n', `${letters(8000)}[`],
    [1, null],
  ],
  threshold: number(0, 1),
  timeout: [
    [0, 0.5, 2 ** 31 - 1, Infinity, undefined],
    [-1, 2 ** 31, NaN, -Infinity],
    ['1', null],
  ],
  interval: number(0, 2 ** 31 - 1),
  sampler: CALLBACK,
  signal: SIGNAL,
};

const PULL = {
  cacheDir: [['models', undefined], [letters(32_768)], NOT_PATHS],
  signal: SIGNAL,
  onProgress: CALLBACK,
  onWarning: CALLBACK,
};

const OPEN = {
  ...PULL,
  model: [[], [letters(32_768)], [1, true, {}, new URL('data:,model')]],
  projector: [[TINY.projector, undefined], [letters(32_768)], NOT_PATHS],
  device: [
    ['auto', 'cpu', undefined],
    ['CPU', 'abacus', ''],
    [0, null],
  ],
  threads: whole(1, 512),
  batchSize: whole(1, 32_768),
  maxImageTokens: whole(1, 32_768),
  cacheBytes: [
    [0, 0.5, 2 ** 60, Infinity, undefined],
    [-1, NaN, -Infinity],
    ['1', null],
  ],
  exactWeights: BOOLEAN,
};

/** Each of `rows` is tried through `call`, under its dotted name. */
function itLimits(rows, call) {
  for (const [name, [taken, outOfRange, ofWrongType]] of Object.entries(rows)) {
    it(`takes ${name} up to its limits, and names it in the error for anything else`, async () => {
      const [key, part] = name.split('.');
      const others = key === 'region' || key === 'bounds' ? RECTANGLE : {};
      const attempt = (value) => call({ [key]: part ? { ...others, [part]: value } : value });
      const about = (value) => (cause) => {
        throw new Error(`With ${inspect(value, { maxStringLength: 20 })}: ${cause.message}`, { cause });
      };
      for (const value of taken) await attempt(value).catch(about(value));
      for (const value of outOfRange)
        await assert.rejects(attempt(value), misuse(RangeError, name)).catch(about(value));
      for (const value of ofWrongType)
        await assert.rejects(attempt(value), misuse(TypeError, name)).catch(about(value));
    });
  }
}

describe('release 0.1.0: a call', () => {
  const locator = useTiny();
  // With no target, the longest prompts cost the model nothing.
  const start = (options) =>
    options.prompt ? locator().locateMany(IMAGE, [], options) : locator().locate(IMAGE, 'it', options);
  // A timeout of under a millisecond is taken, and then ends the call.
  const isTooShort = ({ timeout }) => timeout === 0.5;
  const call = (options) =>
    isTooShort(options) ? assert.rejects(start(options), { code: 'TIMEOUT' }) : start(options);
  const plain = { guidance: false };

  itLimits(CALL, call);
  itLimits(
    {
      target: [
        ['a', letters(2000)],
        ['', ' \n', letters(2001)],
        [1, null, undefined, ['it']],
      ],
    },
    ({ target }) => locator().locate(IMAGE, target, plain),
  );
  itLimits(
    {
      targets: [
        [new Array(1000).fill('it')],
        [new Array(1001).fill('it'), ['it', '']],
        ['it', ['it', 1], new Array(1), null],
      ],
    },
    ({ targets }) => locator().locateMany(IMAGE, targets, plain),
  );
  itLimits({ 'bounds.x': CORNER, 'bounds.width': SIDE, bounds: [[], [], [undefined, null]] }, ({ bounds }) =>
    locator().locate({ image: IMAGE, bounds }, 'it', plain),
  );
  itLimits(
    {
      'image.data': [[Buffer.alloc(2352)], [Buffer.alloc(2351), Buffer.alloc(2353)], [[0], new Float32Array(2352)]],
      'image.format': [[], ['RGB', 'yuv'], [3, undefined]],
      'image.width': [[], [0, 27.5, NaN], ['28', undefined]],
      'image.height': [[], [0, 27.5, NaN], ['28', undefined]],
      'image.stride': [
        [84, undefined],
        [83, 84.5],
        ['84', null],
      ],
      'image.premultiplied': [[true, null], [], [1]],
    },
    ({ image }) => locator().locate({ ...IMAGE, ...image }, 'it', plain),
  );

  it('refuses a prompt of over 16,000 characters once it is filled', async () => {
    const prompt = { user: '{target}'.repeat(8) };
    await assert.rejects(locator().locate(IMAGE, letters(2000), { prompt }), misuse(RangeError, 'prompt'));
  });

  it('rejects misuse of any kind, and never throws it', async () => {
    for (const [promise, name] of [
      [() => locator().locate(IMAGE, 'it', null), 'options'],
      [() => locator().locate(IMAGE, 'it', []), 'options'],
      [() => locator().locate(IMAGE, 'it', { zooom: 1 }), 'zooom'],
      [() => locator().locateMany(IMAGE, ['it'], { guidance: { aplha: null } }), 'aplha'],
      [() => locator().find(IMAGE, 'it', { prompt: { usr: '' } }), 'usr'],
      [() => locator().find(IMAGE), 'target'],
      [() => locator().prepare(IMAGE, { zoom: '1' }), 'zoom'],
      [() => locator().prepare(7), 'image'],
      [() => locator().waitFor(IMAGE, 'it'), 'capture'],
      [() => locator().waitFor(() => IMAGE, 'it', { timeout: '1' }), 'timeout'],
      [() => locator().locate(IMAGE, 'it', { sampler: () => ({ token: 'x' }) }), 'sampler'],
    ]) {
      await assert.rejects(promise(), misuse(TypeError, name));
    }
  });
});

describe('release 0.1.0: Locator.open', () => {
  useHub();
  itLimits(OPEN, (options) => withTiny(options, () => {}));

  it("refuses options that are no object, an unknown key, and a model's file without its projector", async () => {
    await assert.rejects(Locator.open(null), misuse(TypeError, 'options'));
    await assert.rejects(Locator.open({ model: 'tiny', treads: 1 }), misuse(TypeError, 'treads'));
    await assert.rejects(Locator.open({ model: TINY.model }), misuse(TypeError, 'projector'));
  });
});

describe('release 0.1.0: pull', () => {
  useHub();
  itLimits(PULL, (options) => pull('tiny', options));
  itLimits({ name: [[], ['no-such-model', 'constructor'], [1, {}]] }, ({ name }) => pull(name));

  it('refuses options that are no object, and an unknown key', async () => {
    await assert.rejects(pull('tiny', null), misuse(TypeError, 'options'));
    await assert.rejects(pull('tiny', { cachedir: 'models' }), misuse(TypeError, 'cachedir'));
  });
});
