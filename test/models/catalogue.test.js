// fixtures/prompts/make.py gives the tokens, by Transformers and the models' own chat templates.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hostInProcess } from '../../dist/addon/host.js';
import { Runtime } from '../../dist/engine/runtime.js';
import { Frame } from '../../dist/image/frame.js';
import { takeImage } from '../../dist/image/input.js';
import { CATALOGUE, DEFAULT_MODEL } from '../../dist/models/catalogue.js';
import { Chat } from '../../dist/models/chat.js';
import { TINY } from '../../dist/models/profiles.js';
import { formOf } from '../../dist/options/answer.js';
import { locateSettings } from '../../dist/options/locate.js';
import { openSettings } from '../../dist/options/open.js';
import { runCall } from '../../dist/search/call.js';
import { locateEach } from '../../dist/search/locate.js';
import { Look } from '../../dist/search/look.js';
import { fixture, ROOT, readJson } from '../support/files.js';
import { smallQwen } from '../support/gguf.js';
import { flat } from '../support/tiny.js';

const TOKENS = readJson(fixture('prompts/tokens.json'));
const [TARGET, IMAGE_PAD] = ['Click the Save button.', 151655];
const [WIDTH, HEIGHT] = [280, 140];

const templateOf = (name) => readFileSync(join(ROOT, `deps/llama.cpp/models/templates/${name}.jinja`), 'utf8');
const CALL =
  '<tool_call>\n{"name": "computer_use", "arguments": {"action": "left_click", "coordinate": [125, 70]}}\n</tool_call>';
const inCall = (reply) => JSON.parse(reply.split('<tool_call>\n')[1].split('\n</tool_call>')[0]).arguments.coordinate;
const thousandths = (numbers) => numbers.map((number) => number / 1000);

// `parse` gives shares of the image, by the rule of the source named. llama.cpp has no template of a Qwen-VL before
// 3.5, so ours are its text models', which must come to the same tokens.
const SERIES = {
  'qwen2.5-vl': {
    source: 'ScreenSpot-Pro-GUI-Grounding, models/qwen2_5vl.py',
    template: 'Qwen-Qwen2.5-7B-Instruct',
    reply: CALL,
    parse: (reply) => inCall(reply).map((number, i) => number / [WIDTH, HEIGHT][i]),
  },
  'qwen3-vl': {
    source: 'kv-ground, utils.py',
    template: 'Qwen-Qwen2.5-7B-Instruct',
    reply: CALL,
    parse: (reply) => thousandths(inCall(reply)),
  },
  'gui-owl-1.5': {
    source: 'MobileAgent, eval_grounding_benchmarks.py',
    template: 'Qwen-Qwen2.5-7B-Instruct',
    reply: CALL,
    parse: (reply) => thousandths([...reply.matchAll(/\[(\d+), (\d+)\]/g)].at(-1).slice(1)),
  },
  'qwen3.5': {
    source: 'ScreenSpot-Pro-GUI-Grounding, models/qwen3_5.py',
    template: 'Qwen3.5-4B',
    reply: CALL,
    parse: (reply) => thousandths(inCall(reply)),
  },
  'ui-venus-1.5': {
    source: 'UI-Venus, ui_venus1_5_gd.py',
    reply: '[125,70]',
    parse: (reply) => thousandths(/^\[\s*(\d+)\s*,\s*(\d+)\s*\]$/.exec(reply).slice(1)),
  },
  holo2: {
    source: 'hai-cookbook, holo_2_localization_huggingface.ipynb',
    template: 'Qwen-Qwen3-0.6B',
    reply: '{"x":125,"y":70}',
    parse: (reply) => thousandths([JSON.parse(reply).x, JSON.parse(reply).y]),
  },
};

describe("in Qwen's vocabulary", () => {
  let runtime;
  let host;
  let fed;
  let wanted;
  before(async () => {
    host = hostInProcess();
    const spy = (method, hear) => {
      const real = host[method].bind(host);
      const value = (...args) => hear(...args) ?? real(...args);
      Object.defineProperty(host, method, { value });
    };
    spy('readText', (_, tokens) => {
      fed = [...tokens, IMAGE_PAD];
    });
    spy('advance', ([tokens], ids) => {
      [fed, wanted] = [[...fed, ...tokens], ids];
    });
    runtime = await Runtime.open(openSettings({ ...smallQwen(), cacheBytes: 0 }), () => host);
  });
  after(() => runtime.close());

  async function run(profile, template, options, work) {
    Object.assign(runtime, { profile: { ...profile, minImageTokens: 0 }, chat: new Chat(template, assert.fail) });
    const { pixels } = await takeImage(flat(WIDTH, HEIGHT))();
    return runCall(runtime, new Frame(pixels), locateSettings({ guidance: false, zoom: 0, ...options }), work);
  }

  /** Has the model write `reply`, and checks that it was fed Transformers' tokens up to the end of the last number. */
  async function written(profile, template, reply, expected) {
    const { prefill } = formOf(profile.prompt.answer);
    assert.equal(reply.slice(0, prefill.length), prefill);
    const next = (text) => reply[prefill.length + text.length] ?? '<';
    const sampler = ({ text, candidates }) => candidates.find(({ token }) => token === next(text));
    const [found] = await run(profile, template, { sampler }, (call) => locateEach(call, [TARGET]));
    // A last number with no room for another digit closes the answer, so its last digit is never fed.
    const lastDigit = expected.findLastIndex((id) => id >= 15 && id <= 24);
    assert.deepEqual(fed, expected.slice(0, /\d{3}\D*$/.test(reply) ? lastDigit : lastDigit + 1));
    return found;
  }

  for (const [name, { profile }] of CATALOGUE) {
    const series = name.slice(0, name.lastIndexOf('-'));
    const { source, template, reply, parse } = SERIES[series];
    it(`${name} is fed Transformers' tokens, and its reply means what it does in ${source}`, async () => {
      const { x, y } = await written(profile, template && templateOf(template), reply, TOKENS.profiles[series]);
      const [across, down] = parse(reply);
      // A search gives its point unrounded.
      assert.ok(Math.hypot(x - across * WIDTH, y - down * HEIGHT) < 1e-9, `${x}, ${y}`);
    });
  }

  for (const [answer, expected] of Object.entries(TOKENS.forms)) {
    it(`the text around the slots of ${JSON.stringify(answer)} is cut as the tokenizer cuts the whole reply`, async () => {
      const numbers = { x: 125, y: 70, x1: 105, y1: 60, x2: 145, y2: 80 };
      const reply = answer.replace(/\{(\w+)\}/g, (_, slot) => numbers[slot]);
      const { x, y } = await written({ ...TINY, prompt: { ...TINY.prompt, answer } }, undefined, reply, expected);
      assert.deepEqual([x, y], [125, 70]);
    });
  }

  for (const [name, series, click, refusal] of [
    ['gui-owl-1.5-2b', 'gui-owl-1.5', 'left', 'terminate'],
    ['ui-venus-1.5-2b', 'ui-venus-1.5', '[', '[-'],
  ]) {
    it(`${name} weighs the token ${click} against ${refusal}, after the prompt of its click`, async () => {
      const { template } = SERIES[series];
      const ask = async (call) => (await Look.at(call)).replies([TARGET]);
      await run(CATALOGUE.get(name).profile, template && templateOf(template), {}, ask);
      const [[yes], [no]] = [await host.tokenize(click), await host.tokenize(refusal)];
      assert.deepEqual([...wanted], [yes, no]);
      assert.deepEqual(fed, TOKENS.profiles[series].slice(0, TOKENS.profiles[series].lastIndexOf(yes)));
    });
  }

  it('a model with tools and no refusal has its reply to the question begun, past where it would call one', async () => {
    await run(CATALOGUE.get('qwen3-vl-2b').profile, undefined, {}, async (call) =>
      (await Look.at(call)).replies([TARGET]),
    );
    const end = [...(await host.tokenize('assistant\nAnswer (yes or no):'))];
    assert.deepEqual(fed.slice(-end.length), end);
  });
});

describe('the catalogue', () => {
  it('has GUI-Owl-1.5 first, and as its default the best model under 2 GB that anyone may use', () => {
    const open = [...CATALOGUE].filter(([, { gigabytes, nonCommercial }]) => gigabytes < 2 && !nonCommercial);
    assert.equal(DEFAULT_MODEL, open.sort(([, a], [, b]) => b.score - a.score)[0][0]);
    assert.match([...CATALOGUE.keys()][0], /^gui-owl-1.5/);
  });

  for (const [name, repository, score] of [
    ['qwen3.5-0.8b', 'unsloth/Qwen3.5-0.8B-GGUF', 46.5],
    ['qwen3.5-2b', 'unsloth/Qwen3.5-2B-GGUF', 54.5],
  ]) {
    it(`has ${name}, with its score marked as second-hand`, () => {
      const entry = CATALOGUE.get(name);
      assert.deepEqual([entry.repository, entry.score, entry.projectorType], [repository, score, 'F16']);
      assert.match(entry.source, /second-hand/);
    });
  }

  it("declares in GUI-Owl's tool the action and the argument of its refusal", () => {
    const { tools, refusal } = CATALOGUE.get('gui-owl-1.5-2b').profile;
    const { name, parameters } = tools[0].function;
    const call = JSON.parse(refusal.split('\n')[1]);
    assert.deepEqual(call, { name, arguments: { action: 'terminate', status: 'failure' } });
    assert.deepEqual(parameters.properties.action.enum, ['left_click', 'terminate']);
    assert.deepEqual(parameters.properties.status.enum, ['success', 'failure']);
    assert.match(parameters.properties.action.description, /`terminate`/);
  });

  it("gives Qwen3.5 Qwen3-VL's system turn, where its own template would ask for XML calls", () => {
    const { system } = new Chat(templateOf('Qwen3.5-4B'), assert.fail).turnsOf(CATALOGUE.get('qwen3.5-4b').profile);
    assert.equal(system, new Chat().turnsOf(CATALOGUE.get('qwen3-vl-4b').profile).system);
  });
});
