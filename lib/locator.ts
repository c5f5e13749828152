import { Engine } from './engine/engine.js';
import { VpsgError } from './errors.js';
import { writeAnswer } from './guidance/loop.js';
import { routePermutations } from './guidance/permutation.js';
import { defaultSampler } from './guidance/scores.js';
import { closerOf, longestAnswer } from './guidance/state-machine.js';
import type { Sampler, Step } from './guidance/types.js';
import { type Point, type Rectangle, type Size, toImage, viewOf } from './image/geometry.js';
import { type ImageInput, takeImage } from './image/input.js';
import type { Pixels } from './image/pixels.js';
import { findPair } from './models/pair.js';
import type { Profile } from './models/profiles.js';
import { checkControlTokens, tokenizePrompt } from './models/prompt.js';
import {
  checkTarget,
  type LocateOptions,
  type LocateSettings,
  locateSettings,
  type OpenOptions,
  openSettings,
} from './options.js';
import { Queue, untilAborted } from './queue.js';

export interface Pass extends Point {
  /** The part of the image that the model was shown. */
  window: Rectangle;
}

/** Milliseconds, without the wait in the queue. */
export interface Timings {
  /** Reading and decoding the image, and tokenising the prompt. */
  input: number;
  /** Resizing, and the vision encoder. */
  encode: number;
  /** The prompt and the image through every route. */
  prefill: number;
  /** The steps of the answer, with the sampler's time. */
  answer: number;
  total: number;
}

/** `x` and `y` are whole pixels, inside the image as it was given. */
export interface Location extends Point {
  /** The size at which the model saw the image. */
  view: Size;
  passes: Pass[];
  /** The answer token by token, in pixels of the view. */
  steps: (Step & { token: string })[];
  timings: Timings;
}

/** A loaded model that turns a screenshot and a description into a point. Its calls queue. */
export class Locator {
  readonly #engine: Engine;
  readonly #profile: Profile;
  readonly #queue = new Queue();
  #closed: Promise<void> | undefined;

  private constructor(engine: Engine, profile: Profile) {
    if (!(engine instanceof Engine)) throw new TypeError('Make a Locator with `await Locator.open(options)`');
    this.#engine = engine;
    this.#profile = profile;
  }

  /**
   * Loads a model.
   *
   * @example
   * const locator = await Locator.open({ model: 'qwen.gguf', projector: 'mmproj-qwen.gguf' });
   */
  static async open(options: OpenOptions): Promise<Locator> {
    const { signal = new AbortController().signal, maxImageTokens, ...settings } = openSettings(options);
    const load = async (): Promise<Locator> => {
      const { profile, ...files } = await findPair(settings.model, settings.projector);
      const engine = await Engine.load({ ...settings, ...files }, signal);
      try {
        signal.throwIfAborted();
        checkControlTokens(engine, files.model);
      } catch (error) {
        await engine.unload();
        throw error;
      }
      return new Locator(engine, { ...profile, maxImageTokens: maxImageTokens ?? profile.maxImageTokens });
    };
    return untilAborted(load(), signal);
  }

  /**
   * Points at `target`. There is always an answer, even when the target is not in the image.
   *
   * @example
   * const { x, y } = await locator.locate('screen.png', 'the Save button');
   */
  async locate(image: ImageInput, target: string, options?: LocateOptions): Promise<Location> {
    if (this.#closed) throw new VpsgError('CLOSED', 'This locator is closed. Open another with Locator.open().');
    checkTarget(target);
    const settings = locateSettings(options);
    const pixels = takeImage(image);
    return this.#queue.run((signal) => this.#look(pixels, target, settings, signal), settings.signal);
  }

  /**
   * Frees the model. Calls that are running or waiting reject with the code `CLOSED`. Safe to call twice.
   *
   * @example
   * try { await locator.locate(image, target); } finally { await locator.close(); }
   */
  close(): Promise<void> {
    if (!this.#closed) {
      this.#queue.abortAll(new VpsgError('CLOSED', 'The locator was closed before this call finished.'));
      this.#closed = this.#queue.run(() => this.#engine.unload());
    }
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #look(
    pixels: () => Promise<Pixels>,
    target: string,
    { guidance, prompt: overrides, sampler: given = defaultSampler }: LocateSettings,
    signal: AbortSignal,
  ): Promise<Location> {
    const { cell, maxImageTokens } = this.#profile;
    const began = performance.now();
    const image = await pixels();
    const view = viewOf(image, cell, maxImageTokens);
    const templates = { ...this.#profile.prompt, ...overrides };
    const prompt = await tokenizePrompt(templates, { ...view, target }, this.#engine);
    const read = performance.now();

    await this.#engine.encode(image, view, cell, signal);
    const encoded = performance.now();

    const closer = closerOf(templates.answer);
    const permutations = routePermutations((view.width / cell) * (view.height / cell), guidance.seeds);
    const routes = await this.#engine.start({ prompt, permutations, closer, room: longestAnswer(view) }, signal);
    const prefilled = performance.now();

    // A sampler that never settles must not hold the queue after an abort.
    const sampler: Sampler = (step) => {
      signal.throwIfAborted();
      return untilAborted(Promise.resolve(given(step)), signal);
    };
    const answer = await writeAnswer(routes, { range: view, closer, guidance, sampler });
    const ended = performance.now();

    const point = toImage(answer.point, view, image);
    return {
      ...point,
      view,
      passes: [{ window: { x: 0, y: 0, width: image.width, height: image.height }, ...point }],
      steps: answer.steps,
      timings: {
        input: read - began,
        encode: encoded - read,
        prefill: prefilled - encoded,
        answer: ended - prefilled,
        total: ended - began,
      },
    };
  }
}
