import type { Host } from '../addon/host.js';
import { VpsgError } from '../base/errors.js';
import { ownProfile } from '../models/choice.js';
import { filesOf } from '../models/files.js';
import type { OpenSettings } from '../options/open.js';
import { Runtime } from './runtime.js';

/** A locator's model, which it may lack, or may open only when a call first needs it. */
export class LazyRuntime {
  #runtime: Runtime | undefined;

  private constructor(
    readonly settings: OpenSettings,
    private readonly connect: () => Host | Promise<Host>,
  ) {}

  static async open(settings: OpenSettings, connect: () => Host | Promise<Host>): Promise<LazyRuntime> {
    settings.signal?.throwIfAborted();
    const lazy = new LazyRuntime(settings, connect);
    if (settings.model === undefined) return lazy;
    if (settings.preload) {
      lazy.#runtime = await Runtime.open(settings, connect);
      return lazy;
    }
    // A misspelt name should not show only on the day that a replay misses.
    filesOf(settings);
    await ownProfile(settings.profile);
    return lazy;
  }

  /** It is undefined until the model has been opened. */
  get opened(): Runtime | undefined {
    return this.#runtime;
  }

  /** One call at a time. If the download or the load fails, the next call tries again. */
  async runtime(signal: AbortSignal): Promise<Runtime> {
    this.#runtime ??= await Runtime.open({ ...this.settings, signal }, this.connect);
    return this.#runtime;
  }

  /** `field` names what was asked for. */
  required(field: string): Runtime {
    if (this.#runtime) return this.#runtime;
    const cause = this.settings.model === undefined ? 'This locator has no model' : 'No call has loaded the model yet';
    throw new VpsgError('MODEL_NEEDED', `${cause}, so it has no ${field}.`);
  }
}
