// Everything that decides a run's answers, as each result records it. Results mix only if these are equal.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { digestOf } from '../base/digest.js';
import type { Runtime } from '../engine/runtime.js';
import { Chat } from '../models/chat.js';
import { extended, type Profile, QWEN_2_5_VL, TINY } from '../models/profiles.js';
import { type Guidance, guidanceOf, type LocateSettings, locateSettings, type Prompt } from '../options/locate.js';
import { openSettings } from '../options/open.js';

const SAMPLES = 64;
const SAMPLE_BYTES = 2 ** 16;
/** Options that change no answer, or that have a field of their own below. */
const ACCOUNTED_FOR = [
  ...['device', 'threads', 'batchSize', 'cacheDir', 'cacheBytes', 'idle', 'onProgress', 'onWarning'],
  ...['model', 'projector', 'profile', 'maxImageTokens', 'minImageTokens', 'zoomImageTokens'],
  ...['exactWeights', 'guidance', 'zoom', 'threshold', 'prompt'],
];
/** The same among a profile's fields. No experiment calls `ask`. */
const PROFILE_ACCOUNTED_FOR = ['prompt', 'maxImageTokens', 'guidance', 'ask'];
/** Counts the ways in which vpsg has sized and chosen closer looks and tiles. */
const ZOOM_RULE = 2;
const FIRST_GUIDANCE = ['alpha', 'decay', 'seeds', 'shuffle', 'plausibility', 'lazy'];

/** What a run does with each case. */
export interface Design {
  zoom: 'auto' | number;
  /** `find`'s threshold, or null where `locate` answers. */
  threshold: number | null;
  variants: { name: string; guidance: Guidance }[];
  /** The one route whose own answer is recorded. */
  shuffled: Pick<Guidance, 'seeds' | 'shuffle'> | null;
}

export interface RunSettings extends Omit<Design, 'variants'> {
  command: 'eval' | 'bias';
  /** A digest of samples of the two files. */
  weights: string;
  maxImageTokens: number;
  exactWeights: boolean;
  /** A digest of the prompt, and its parts that the user replaced. */
  prompt: Partial<Prompt> & { digest: string };
  variants: { name: string; guidance: Partial<Guidance> }[];
  /** Of all shards together. */
  cases: { count: number; digest: string };
  /** What it has beyond a prompt and a budget, where that is not as in `firstProfile`. */
  profile?: object;
  /** The rule for closer looks and tiles. It is left out where rule 1, which had no field, gives the same looks. */
  zoomRule?: number;
}

/** Of every byte. */
export async function filesDigest(files: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const file of files) {
    for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  }
  return hash.digest('hex').slice(0, 16);
}

/** What format 1 has in its settings, and so in a file's default name. */
async function sampledDigest(files: string[]): Promise<string> {
  const hash = createHash('sha256');
  for (const file of files) {
    const { size } = await stat(file);
    hash.update(`${size}`);
    for (let i = 0; i < SAMPLES; i++) {
      const start = Math.floor((i * size) / SAMPLES);
      for await (const chunk of createReadStream(file, { start, end: start + SAMPLE_BYTES - 1 })) hash.update(chunk);
    }
  }
  return hash.digest('hex').slice(0, 16);
}

/** An option that is newer than the format is left out at its default, so older results still match, by name too. */
export function recorded<T extends object>(settings: T, defaults: T, always: string[] = []): Partial<T> {
  const isDefault = (key: string, value: unknown): boolean => isDeepStrictEqual(value, defaults[key as keyof T]);
  const kept = Object.entries(settings).filter(([key, value]) => always.includes(key) || !isDefault(key, value));
  return Object.fromEntries(kept) as Partial<T>;
}

/** How the first release ran these files. Its results have no word of a profile, and are continued with this one. */
export function firstProfile({ pair, settings }: Runtime): Profile {
  const system = new Chat().turnsOf(QWEN_2_5_VL).system;
  const { range, guidance } = pair.family.profile;
  const prompt = { ...QWEN_2_5_VL.prompt, system };
  const qwen = { ...QWEN_2_5_VL, prompt, tools: [], lead: '', minImageTokens: 0, range, guidance };
  const profile = pair.isTiny ? TINY : qwen;
  return { ...profile, maxImageTokens: settings.maxImageTokens ?? profile.maxImageTokens };
}

function beyondFirst(profile: Profile, first: Profile): Pick<RunSettings, 'profile'> {
  const { tools, ...rest } = recorded(profile, first);
  const kept = Object.entries(rest).filter(([key]) => !PROFILE_ACCOUNTED_FOR.includes(key));
  const later = { ...Object.fromEntries(kept), ...(tools && { tools: digestOf(tools) }) };
  return Object.keys(later).length > 0 ? { profile: later } : {};
}

/**
 * Rule 1 halved every window whatever its budget, and gave tiles to every view that was shrunk. So it differs where
 * closer looks have a budget of their own, and where `find` decides on tiles. The tiny model is exempt from the second,
 * since at its own budget the skipped tiles changed none of its answers (docs/accuracy.md).
 */
function zoomRuleOf({ profile, pair }: Runtime, { zoom, threshold }: Design): Pick<RunSettings, 'zoomRule'> {
  const hasOtherSizes = zoom !== 0 && profile.zoomImageTokens !== null;
  const skipsTiles = zoom === 'auto' && threshold !== null && !pair.isTiny;
  return hasOtherSizes || skipsTiles ? { zoomRule: ZOOM_RULE } : {};
}

/**
 * Whether the same command would have made both, but under different rules for closer looks. A catalogue profile's
 * wording is not compared, since it may have changed along with the rule.
 */
export function differInZoomRule(one: RunSettings, other: RunSettings): boolean {
  const commandOf = ({ zoomRule: _, prompt, profile, ...rest }: RunSettings): object => ({
    ...rest,
    prompt: { ...prompt, digest: undefined },
    profile: { ...profile, tools: undefined, rawNewlines: undefined },
  });
  return one.zoomRule !== other.zoomRule && isDeepStrictEqual(commandOf(one), commandOf(other));
}

export async function runSettings(
  command: RunSettings['command'],
  runtime: Runtime,
  options: LocateSettings,
  design: Design,
  caseKeys: string[],
): Promise<RunSettings> {
  const { pair, profile, settings: opened } = runtime;
  const changed = recorded({ ...opened, ...options }, { ...openSettings({ model: 'tiny' }), ...locateSettings() });
  const settings: RunSettings = {
    command,
    weights: await sampledDigest([pair.model, pair.projector]),
    maxImageTokens: profile.maxImageTokens,
    exactWeights: opened.exactWeights,
    prompt: { ...options.prompt, digest: digestOf(extended(profile, { prompt: options.prompt }).prompt) },
    ...design,
    variants: design.variants.map(({ name, guidance }) => ({
      name,
      guidance: recorded(guidance, guidanceOf(true), FIRST_GUIDANCE),
    })),
    cases: { count: caseKeys.length, digest: digestOf(caseKeys) },
    ...beyondFirst(profile, firstProfile(runtime)),
    ...zoomRuleOf(runtime, design),
    ...Object.fromEntries(Object.entries(changed).filter(([key]) => !ACCOUNTED_FOR.includes(key))),
  };
  // As they will be read back: JSON has no -0, Infinity or undefined.
  return JSON.parse(JSON.stringify(settings));
}
