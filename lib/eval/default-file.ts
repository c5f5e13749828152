// The results file of a run that names none. It lies in the working folder, and is named after the run's settings.
import { readdir } from 'node:fs/promises';
import { digestOf } from '../base/digest.js';
import { settingsIn } from './results-file.js';
import { otherZoomRule } from './run.js';
import { differInZoomRule, type RunSettings } from './settings.js';

/** `shard` is empty, or like `-1-of-8`. */
export function defaultFileOf(settings: RunSettings, shard: string): string {
  return `vpsg-${settings.command}-${digestOf(settings).slice(0, 8)}${shard}.jsonl`;
}

/**
 * Another rule for closer looks gives the same command another file name. The user expects it to resume, so a file of
 * that rule is refused, and not passed over in silence.
 */
export async function refuseOtherZoomRule(settings: RunSettings, shard: string): Promise<void> {
  const defaultName = new RegExp(`^vpsg-${settings.command}-[0-9a-f]{8}${shard}\\.jsonl$`);
  const names = await readdir('.').catch(() => []);
  for (const name of names.filter((each) => defaultName.test(each))) {
    // A damaged file of some other run must not stop this one.
    const theirs = await settingsIn(name).catch(() => undefined);
    if (theirs && differInZoomRule(theirs, settings)) throw otherZoomRule(name);
  }
}
