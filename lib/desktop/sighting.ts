import { VpsgError } from '../base/errors.js';
import type { ImageInput } from '../image/input.js';
import type { Locator } from '../locator.js';
import type { LocateOptions } from '../options/locate.js';
import type { Location } from '../search/location.js';

/**
 * Where `target` is now, or null. A click needs this and not `find`, whose point is as old as the model was slow.
 * Only with a `timeout` does it wait for the target to appear. One that is there but never holds still ends in `TIMEOUT`.
 */
export async function sighting(
  locator: Locator,
  capture: () => Promise<ImageInput>,
  target: string,
  options: LocateOptions,
): Promise<Location | null> {
  try {
    return await locator.waitFor(capture, target, { ...options, timeout: options.timeout ?? 0 });
  } catch (error) {
    if (error instanceof VpsgError && error.state === 'absent') return null;
    throw error;
  }
}
