// The results of one run, one for each case. It refuses those of another.
import { isDeepStrictEqual } from 'node:util';
import { show } from '../base/errors.js';
import type { Result } from './results.js';
import { differInZoomRule, type RunSettings } from './settings.js';

function differingKeys<T extends object>(one: T, other: T): (keyof T & string)[] {
  const keys = Object.keys({ ...other, ...one }) as (keyof T & string)[];
  return keys.filter((key) => !isDeepStrictEqual(one[key], other[key]));
}

function differenceIn(key: string, other: unknown, wanted: unknown): string {
  const brief = (value: unknown): string => show(Array.isArray(value) ? value.map((each) => each?.name) : value);
  const was = brief(other);
  const is = brief(wanted);
  if (was !== is) return `${key} is ${was} there, not ${is}`;
  if (key === 'variants') return "the variants' guidance differs";
  // Large objects are named and not quoted, so two that differ may read the same.
  return `${key} differs in ${differingKeys(Object(other), Object(wanted)).join(', ')}`;
}

function differencesOf(other: RunSettings, wanted: RunSettings): string {
  return differingKeys(other, wanted)
    .filter((key) => key !== 'zoomRule') // whether it is recorded follows from the other settings
    .map((key) => differenceIn(key, other[key], wanted[key]))
    .join('; ');
}

export function otherZoomRule(file: string): RangeError {
  return new RangeError(
    `${file} holds results made with another rule for closer looks and tiles, by another version of vpsg. They cannot ` +
      'be mixed. Finish that run with the version that began it, or start afresh with another --out. ' +
      '`vpsg eval --merge` still reports on this file alone.',
  );
}

export class Run {
  readonly imageDigests = new Map<string, string>();
  readonly #byKey = new Map<string, Result>();

  /** What is not given is taken from the first result that has it. */
  constructor(
    private readonly command: RunSettings['command'],
    public settings?: RunSettings,
    public weightsDigest?: string,
  ) {}

  /** In a fixed order. */
  get results(): Result[] {
    return [...this.#byKey.keys()].sort().map((key) => this.#byKey.get(key) as Result);
  }

  answers(key: string): boolean {
    return this.#byKey.has(key) && this.#byKey.get(key)?.problem === undefined;
  }

  /** Gives whether it was news. An answer outranks a problem, which a later try may have mended. */
  add(result: Result, file: string): boolean {
    const { key, settings, weightsDigest, image, imageDigest, problem } = result;
    const refusal = (what: string): Error =>
      new RangeError(`${file} holds results made with ${what}. Use another file.`);
    this.settings ??= { ...settings, command: this.command };
    if (!isDeepStrictEqual(settings, this.settings)) {
      if (differInZoomRule(settings, this.settings)) throw otherZoomRule(file);
      throw refusal(`other settings: ${differencesOf(settings, this.settings)}`);
    }
    this.weightsDigest ??= weightsDigest;
    if (weightsDigest && weightsDigest !== this.weightsDigest) throw refusal('other weights');
    if (imageDigest && imageDigest !== (this.imageDigests.get(image) ?? imageDigest)) throw refusal(`another ${image}`);
    if (imageDigest) this.imageDigests.set(image, imageDigest);

    if (this.answers(key) || (problem !== undefined && problem === this.#byKey.get(key)?.problem)) return false;
    // One copy of the settings serves all.
    this.#byKey.set(key, { ...result, settings: this.settings });
    return true;
  }
}
