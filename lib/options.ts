// The options of the public calls: their types, limits and defaults.
import { availableParallelism } from 'node:os';
import { boolean, fields, integer, number, oneOf, outOfRange, path, text, wrongType } from './arguments.js';
import type { Guidance, Sampler } from './guidance/types.js';
import type { Prompt } from './models/prompt.js';

const DEVICES = ['auto', 'cpu', 'cuda', 'metal', 'vulkan'] as const;
const MOST_IMAGE_TOKENS = 32_768;
const MOST_SEEDS = 32;
const MOST_TARGETS = 1_000;
const LONGEST_TARGET = 2_000;

export type Device = (typeof DEVICES)[number];

export interface OpenOptions {
  /** The path of a Qwen2.5-VL GGUF, or `'tiny'`: a bundled test model that knows only coloured buttons. */
  model: string | URL;
  /** The mmproj GGUF that was published with the model. */
  projector?: string | URL;
  /** `'auto'`, the default, takes a GPU if there is one. A named device that is missing throws. */
  device?: Device;
  /** CPU threads, never more than there are logical cores. Default: all of them, up to 16. */
  threads?: number;
  /** llama.cpp's micro-batch. Default: 512. */
  batchSize?: number;
  /** Larger images are shrunk to this many 28 px cells. Default: 256 for tiny, 2048 for Qwen. */
  maxImageTokens?: number;
  /** The most memory kept for recent screenshots. Default: 1 GiB. */
  cacheBytes?: number;
  /** `true` converts no weights for speed. */
  exactWeights?: boolean;
  signal?: AbortSignal;
}

export interface GuidanceOptions extends Partial<Guidance> {
  /** Which positions are shuffled: the decoder's M-RoPE ids. */
  shuffle?: 'decoder';
}

export interface LocateOptions {
  /** `false` runs the main route alone. Default: alpha 0.55, decay 0.4, seeds 1, 2 and 3. */
  guidance?: boolean | GuidanceOptions;
  /** Extra passes on a window around the point. 0 is the paper's single pass. */
  zoom?: 0;
  /** Replaces parts of the model's own prompt. */
  prompt?: Partial<Prompt>;
  /** Chooses each token of the answer, in place of `defaultSampler`. */
  sampler?: Sampler;
  signal?: AbortSignal;
}

export interface OpenSettings {
  /** An absolute path, or `'tiny'`. */
  model: string;
  projector: string | undefined;
  device: Device;
  threads: number;
  batchSize: number;
  maxImageTokens: number | undefined;
  cacheBytes: number;
  exactWeights: boolean;
  signal: AbortSignal | undefined;
}

export interface LocateSettings {
  guidance: Guidance;
  prompt: Partial<Prompt>;
  sampler: Sampler | undefined;
  signal: AbortSignal | undefined;
}

function signalOf(value: unknown): AbortSignal | undefined {
  if (value === undefined || value instanceof AbortSignal) return value;
  throw wrongType('signal', 'an AbortSignal', value);
}

export function openSettings(options: unknown): OpenSettings {
  const keys = [
    'model',
    'projector',
    'device',
    'threads',
    'batchSize',
    'maxImageTokens',
    'cacheBytes',
    'exactWeights',
    'signal',
  ];
  const given = fields('options', options, keys);
  const { model, projector, device = 'auto', threads = 16, batchSize = 512, maxImageTokens } = given;
  const { cacheBytes = 2 ** 30, exactWeights = false } = given;
  if (!model) throw wrongType('model', "the path of a GGUF, or 'tiny' (it knows only coloured buttons)", model);
  return {
    model: model === 'tiny' ? model : path('model', model),
    projector: projector === undefined ? undefined : path('projector', projector),
    device: oneOf('device', device, DEVICES),
    // ggml's threads wait for each other at every step, so one without a core holds up the rest.
    threads: Math.min(integer('threads', threads, 1, 512), availableParallelism()),
    batchSize: integer('batchSize', batchSize, 1, MOST_IMAGE_TOKENS),
    maxImageTokens:
      maxImageTokens === undefined ? undefined : integer('maxImageTokens', maxImageTokens, 1, MOST_IMAGE_TOKENS),
    cacheBytes: number('cacheBytes', cacheBytes, 0, Infinity),
    exactWeights: boolean('exactWeights', exactWeights),
    signal: signalOf(given.signal),
  };
}

function seedsOf(value: unknown): number[] {
  if (!Array.isArray(value)) throw wrongType('guidance.seeds', 'an array of whole numbers', value);
  if (value.length < 1 || value.length > MOST_SEEDS) {
    throw outOfRange('guidance.seeds', `a list of 1 to ${MOST_SEEDS} seeds`, value);
  }
  return Array.from(value, (seed, i) => integer(`guidance.seeds[${i}]`, seed, 0, 2 ** 32 - 1));
}

function guidanceOf(value: unknown): Guidance {
  const options = typeof value === 'boolean' ? { alpha: value ? undefined : 0 } : value;
  const given = fields('guidance', options, ['alpha', 'decay', 'seeds', 'shuffle', 'plausibility', 'lazy']);
  const { alpha = 0.55, decay = 0.4, seeds = [1, 2, 3], shuffle = 'decoder', plausibility = 0, lazy = false } = given;
  oneOf('guidance.shuffle', shuffle, ['decoder']);
  const guidance = {
    alpha: number('guidance.alpha', alpha, 0, 100),
    decay: number('guidance.decay', decay, 0, 1),
    seeds: seedsOf(seeds),
    plausibility: number('guidance.plausibility', plausibility, 0, 1),
    lazy: boolean('guidance.lazy', lazy),
  };
  // Routes that carry no weight are not worth their prefill.
  return guidance.alpha === 0 ? { ...guidance, seeds: [] } : guidance;
}

function promptOf(value: unknown): Partial<Prompt> {
  const parts = ['system', 'user', 'answer'] as const;
  const given = fields('prompt', value, [...parts]);
  const prompt: Partial<Prompt> = {};
  for (const part of parts) {
    if (given[part] !== undefined) prompt[part] = text(`prompt.${part}`, given[part], 8_000);
  }
  if (prompt.answer !== undefined && !/[[(]$/.test(prompt.answer)) {
    throw outOfRange('prompt.answer', "text that ends in the opening bracket, '[' or '('", prompt.answer);
  }
  return prompt;
}

export function locateSettings(options: unknown = {}): LocateSettings {
  const given = fields('options', options, ['guidance', 'zoom', 'prompt', 'sampler', 'signal']);
  const { guidance = true, zoom = 0, prompt = {}, sampler } = given;
  if (zoom !== 0) throw outOfRange('zoom', '0, a single pass', zoom);
  if (sampler !== undefined && typeof sampler !== 'function') throw wrongType('sampler', 'a function', sampler);
  return {
    guidance: guidanceOf(guidance),
    prompt: promptOf(prompt),
    sampler: sampler as Sampler | undefined,
    signal: signalOf(given.signal),
  };
}

export function targetOf(name: string, value: unknown): string {
  const target = text(name, value, LONGEST_TARGET);
  if (target.trim() === '') throw outOfRange(name, "a description such as 'the Save button', not empty", target);
  return target;
}

export function targetsOf(value: unknown): string[] {
  if (!Array.isArray(value)) throw wrongType('targets', 'an array of strings', value);
  if (value.length > MOST_TARGETS) throw outOfRange('targets', `at most ${MOST_TARGETS} long`, value.length);
  return Array.from(value, (target, i) => targetOf(`targets[${i}]`, target));
}
