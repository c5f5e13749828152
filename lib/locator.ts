import type { DeviceChoice } from './addon/devices.js';
import { hostInProcess } from './addon/host.js';
import { wrongType } from './base/errors.js';
import { Calls } from './calls.js';
import { LazyRuntime } from './engine/lazy-runtime.js';
import { questionOf } from './flows/replay/answer.js';
import { type ImageInput, takeImage } from './image/input.js';
import type { Profile } from './models/profiles.js';
import { check } from './options/check.js';
import {
  type CallSettings,
  callSettings,
  FIND_ALL,
  type FindAllOptions,
  type LocateOptions,
  QUESTION,
  TARGET,
  TARGETS,
} from './options/locate.js';
import { type OpenOptions, openSettings } from './options/open.js';
import { locationOf } from './results.js';
import { findEach } from './search/find.js';
import { findAll } from './search/find-all.js';
import { locateEach } from './search/locate.js';
import type { Location, Reply } from './search/location.js';
import { ask } from './search/presence.js';

/** Gives the screen as it is now. */
type Capturer = () => ImageInput | Promise<ImageInput>;

/** Turns a screenshot and a description into a point, with a model or a replay folder. Its calls queue. */
export class Locator {
  readonly #calls: Calls;

  protected constructor(model: LazyRuntime) {
    if (!(model instanceof LazyRuntime)) throw new TypeError('Make a Locator with `await Locator.open(options)`');
    this.#calls = new Calls(model);
  }

  /**
   * Loads a model. One from the catalogue or the hub is downloaded first, unless it is in the cache.
   * With `preload: false` that waits for the first call that needs it, and with no `model` only replay answers.
   *
   * @example
   * await using locator = await Locator.open({ model: 'gui-owl-1.5-4b' });
   */
  static async open(options: OpenOptions = {}): Promise<Locator> {
    return new Locator(await LazyRuntime.open(openSettings(options), hostInProcess));
  }

  /** Where the model runs, and why not elsewhere. */
  get device(): DeviceChoice {
    return structuredClone(this.#calls.model.required('device').device);
  }

  /** The profile that the model runs with. As JSON it is a profile file, and so a start for one of your own. */
  get profile(): Profile {
    return structuredClone(this.#calls.model.required('profile').profile);
  }

  /**
   * Points at `target`. There is always an answer, even when the target is not in the image.
   *
   * @example
   * const { x, y } = await locator.locate('screen.png', 'the Save button');
   */
  async locate(image: ImageInput, target: string, options?: LocateOptions): Promise<Location> {
    const [location] = await this.locateMany(image, [check('target', TARGET, target)], options);
    return location as Location;
  }

  /**
   * Points at each of `targets`, which go through the first pass together.
   *
   * @example
   * const [name, save] = await locator.locateMany('screen.png', ['the Name field', 'the Save button']);
   */
  async locateMany(image: ImageInput, targets: readonly string[], options?: LocateOptions): Promise<Location[]> {
    return (await this.#points(image, targets, options, 'locate')) as Location[];
  }

  /**
   * Points at `target`, or gives null if the model says that it is not there.
   *
   * @example
   * const close = await locator.find(screen, "the cookie banner's Close button");
   */
  async find(image: ImageInput, target: string, options?: LocateOptions): Promise<Location | null> {
    const [location] = await this.#points(image, [check('target', TARGET, target)], options, 'find');
    return location ?? null;
  }

  /**
   * `find` for each of `targets`, which share every look that they can.
   *
   * @example
   * const [error, welcome] = await locator.findMany(screen, ['the error message', 'the welcome banner']);
   */
  findMany(image: ImageInput, targets: readonly string[], options?: LocateOptions): Promise<(Location | null)[]> {
    return this.#points(image, targets, options, 'find');
  }

  /**
   * Points at every element that `target` describes, in reading order. Each costs a look.
   *
   * @example
   * const [, second] = await locator.findAll(screen, 'a Delete button', { limit: 50 });
   */
  async findAll(image: ImageInput, target: string, options: FindAllOptions = {}): Promise<Location[]> {
    check('target', TARGET, target);
    const { limit, ...rest } = check('options', FIND_ALL, options);
    const settings = this.#settings(rest);
    const questions = [questionOf('findAll', target, { ...settings, limit })];
    const { answers, units, timings } = await this.#calls.answer(
      takeImage(image),
      settings,
      questions,
      async (call) => [await findAll(call, target, limit)],
    );
    return answers.flat().map((found) => locationOf(found, units, timings));
  }

  /**
   * Puts a yes-or-no question about the image to the model.
   *
   * @example
   * const { yes } = await locator.ask(screen, 'Does the page say that the order was sent?');
   */
  async ask(image: ImageInput, question: string, options?: LocateOptions): Promise<Reply> {
    check('question', QUESTION, question);
    const settings = this.#settings(options);
    const questions = [questionOf('ask', question, settings)];
    const { answers } = await this.#calls.answer(takeImage(image), settings, questions, async (call) => [
      await ask(call, question),
    ]);
    return answers[0] as Reply;
  }

  /**
   * Calls `capture` until `find` succeeds and a later capture is the frame that the model saw, or throws `TIMEOUT`.
   *
   * @example
   * const { x, y } = await locator.waitFor(() => page.screenshot({ scale: 'css' }), 'the Download button');
   */
  async waitFor(capture: Capturer, target: string, options?: LocateOptions): Promise<Location> {
    return (await this.#wait('found', capture, target, options)) as Location;
  }

  /**
   * Calls `capture` until the target is not there, or throws `TIMEOUT`.
   *
   * @example
   * await locator.waitUntilGone(() => page.screenshot({ scale: 'css' }), 'the spinner');
   */
  async waitUntilGone(capture: Capturer, target: string, options?: LocateOptions): Promise<void> {
    await this.#wait('absent', capture, target, options);
  }

  /**
   * Does the first pass's image work ahead of the target, so that with the same options that pass costs only text.
   *
   * @example
   * const [, target] = await Promise.all([locator.prepare(screen), askWhatToClick()]);
   */
  async prepare(image: ImageInput, options?: LocateOptions): Promise<void> {
    const settings = this.#settings(options);
    return this.#calls.prepare(takeImage(image), settings);
  }

  /**
   * Frees the model. Calls that are running or waiting reject with the code `CLOSED`. Safe to call twice.
   *
   * @example
   * try { await locator.locate(image, target); } finally { await locator.close(); }
   */
  close(): Promise<void> {
    return this.#calls.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #settings(options: unknown): CallSettings {
    this.#calls.checkOpen();
    return callSettings(options);
  }

  async #points(
    image: unknown,
    targets: unknown,
    options: unknown,
    call: 'locate' | 'find',
  ): Promise<(Location | null)[]> {
    const list = check('targets', TARGETS, targets);
    const settings = this.#settings(options);
    const questions = list.map((target) => questionOf(call, target, settings));
    const search = call === 'find' ? findEach : locateEach;
    const { answers, units, timings } = await this.#calls.answer(takeImage(image), settings, questions, search);
    return answers.map((found) => found && locationOf(found, units, timings));
  }

  #wait(until: 'found' | 'absent', capture: Capturer, target: string, options: unknown): Promise<Location | null> {
    if (typeof capture !== 'function') {
      throw wrongType('capture', 'a function that gives an image, such as () => page.screenshot()', capture);
    }
    return this.#calls.wait(until, capture, check('target', TARGET, target), this.#settings(options));
  }
}
