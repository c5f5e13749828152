import { untilAborted } from '../base/abort.js';
import { Locator } from '../locator.js';
import type { OpenOptions } from '../options/open.js';

/** A locator that loads while the server already answers. After a failure, the next call tries again. */
export class Model {
  /** What a call that waits for the model should be told. */
  status = 'Loading the model';
  isLoaded = false;
  readonly #options: OpenOptions;
  readonly #closing = new AbortController();
  #opening: Promise<Locator> | undefined;

  constructor(options: OpenOptions) {
    this.#options = options;
  }

  /** The signal ends the wait, but not the loading. */
  locator(signal: AbortSignal = this.#closing.signal): Promise<Locator> {
    this.#opening ??= this.#open().catch((error) => {
      this.#opening = undefined;
      throw error;
    });
    return untilAborted(this.#opening, signal);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  async #open(): Promise<Locator> {
    const locator = await Locator.open({
      ...this.#options,
      // This class chooses when to load, so that cancelling one call does not stop the download for the others.
      preload: true,
      signal: this.#closing.signal,
      onProgress: (progress) => {
        const share = Math.floor((100 * progress.loaded) / progress.total);
        this.status = share < 100 ? `Downloading the model: ${share}%` : 'Loading the model';
        this.#options.onProgress?.(progress);
      },
    });
    this.isLoaded = true;
    return locator;
  }
}
