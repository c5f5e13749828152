import { Engine } from './engine/engine.js';
import { VpsgError } from './errors.js';
import { pointOf } from './guidance/state-machine.js';
import type { Answer } from './guidance/types.js';
import { type Point, type Rectangle, type Size, toImage } from './image/geometry.js';
import { type ImageInput, takeImage } from './image/input.js';
import type { Pixels } from './image/pixels.js';
import { type Call, Look } from './look.js';
import { findPair } from './models/pair.js';
import type { Profile } from './models/profiles.js';
import { checkControlTokens } from './models/prompt.js';
import { type LocateOptions, locateSettings, type OpenOptions, openSettings, targetOf, targetsOf } from './options.js';
import { Queue, untilAborted } from './queue.js';
import { Stopwatch, type Timings } from './stopwatch.js';

export interface Pass extends Point {
  /** The part of the image that the model was shown. */
  window: Rectangle;
}

/** `x` and `y` are whole pixels, inside the image as it was given. */
export interface Location extends Point {
  /** The size at which the model saw the image. */
  view: Size;
  passes: Pass[];
  /** The choices that made the answer, in pixels of the view. A token that was the only one allowed has no step. */
  steps: Answer['steps'];
  timings: Timings;
}

async function locateAll(image: Pixels, targets: string[], call: Call): Promise<Location[]> {
  const look = await Look.at(image, call);
  const answers = await look.answers(targets);
  const view = { width: look.view.width, height: look.view.height };
  return targets.map((target) => {
    const { text, steps } = answers.get(target) as Answer;
    const point = toImage(pointOf(text, view), view, image);
    const passes = [{ window: { x: 0, y: 0, width: image.width, height: image.height }, ...point }];
    return { ...point, view: { ...view }, passes, steps, timings: { ...call.stopwatch.timings } };
  });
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
    const [location] = await this.locateMany(image, [targetOf('target', target)], options);
    return location as Location;
  }

  /**
   * Points at each of `targets`, which go through the model together.
   *
   * @example
   * const [name, save] = await locator.locateMany('screen.png', ['the Name field', 'the Save button']);
   */
  async locateMany(image: ImageInput, targets: readonly string[], options?: LocateOptions): Promise<Location[]> {
    const list = targetsOf(targets);
    return this.#run(image, options, async (pixels, call) => (list.length > 0 ? locateAll(pixels, list, call) : []));
  }

  /**
   * Does the image's work ahead of the target, so that a call with the same options costs only its text.
   *
   * @example
   * const [, target] = await Promise.all([locator.prepare(screen), askWhatToClick()]);
   */
  async prepare(image: ImageInput, options?: LocateOptions): Promise<void> {
    return this.#run(image, options, async (pixels, call) => (await Look.at(pixels, call)).prepare());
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

  #run<T>(image: unknown, options: unknown, work: (pixels: Pixels, call: Call) => Promise<T>): Promise<T> {
    if (this.#closed) throw new VpsgError('CLOSED', 'This locator is closed. Open another with Locator.open().');
    const settings = locateSettings(options);
    const pixels = takeImage(image);
    return this.#queue.run(async (signal) => {
      const call = { engine: this.#engine, profile: this.#profile, settings, signal, stopwatch: new Stopwatch() };
      try {
        return await work(await pixels(), call);
      } finally {
        await this.#engine.trim();
      }
    }, settings.signal);
  }
}
