// The entry 'vpsg/electron', for Electron's main process.
import { LazyRuntime } from '../engine/lazy-runtime.js';
import { Locator as InProcessLocator } from '../locator.js';
import { type OpenOptions, openSettings } from '../options/open.js';
import { electron } from './api.js';
import { hostInUtilityProcess } from './host.js';

export * from '../index.js';
export { type Capture, type CaptureOptions, captureDisplay } from './capture.js';

/** A locator whose model runs in a utility process. A crash there is a `VpsgError`, and the next call restarts it. */
export class Locator extends InProcessLocator {
  /**
   * Starts the process and loads a model in it, once the app is ready.
   *
   * @example
   * const locator = await Locator.open({ model: 'qwen3-vl-4b' });
   */
  static override async open(options: OpenOptions = {}): Promise<Locator> {
    const settings = openSettings(options);
    electron(); // outside the main process it throws, before anything is downloaded
    return new Locator(await LazyRuntime.open(settings, hostInUtilityProcess));
  }
}
