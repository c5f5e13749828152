// Which profile a model runs with: the caller's, on top of the one that its name or its architecture suggests.
import { basename } from 'node:path';
import { outOfRange, show } from '../base/errors.js';
import { parseJson, readLimited, textOf } from '../base/files.js';
import { formOf } from '../options/answer.js';
import { check } from '../options/check.js';
import { PATH } from '../options/kinds.js';
import type { OpenSettings } from '../options/open.js';
import { PROFILE, type ProfileSettings } from '../options/profile.js';
import { CATALOGUE, type Entry, NAMES } from './catalogue.js';
import { FAMILIES } from './families.js';
import type { Pair } from './pair.js';
import { extended, type Profile, QWEN_3_5, QWEN_3_5_XML, TINY } from './profiles.js';
import { sourceOf } from './sources.js';

const MOST_MIB = 1;

const seriesOf = (name: string): string => name.replace(/-\d+(\.\d+)?b$/, '');

/** A series needs no size: 'gui-owl-1.5' will do. */
function named(name: string): Profile | undefined {
  const wanted = name.trim().toLowerCase();
  if (wanted === 'tiny') return TINY;
  return [...CATALOGUE].find(([each]) => each === wanted || seriesOf(each) === wanted)?.[1].profile;
}

function checked(value: unknown): ProfileSettings {
  const own = check('profile', PROFILE, value);
  if (own.extends !== undefined && !named(own.extends))
    throw outOfRange('profile.extends', `one of ${NAMES}`, own.extends);
  // A copy, so that later changes to the caller's tools change no prompt.
  return JSON.parse(JSON.stringify(own));
}

/** Reads and checks the option, which is done before gigabytes are downloaded. */
export async function ownProfile(given: OpenSettings['profile'] = {}): Promise<ProfileSettings> {
  if (typeof given !== 'string' && !(given instanceof URL)) return checked(given);
  if (named(String(given))) return { extends: String(given) };
  if (!/[/\\]|\.json$/i.test(String(given)))
    throw outOfRange('profile', `a JSON file, an object, or one of ${NAMES}`, given);
  const file = check('profile', PATH, given);
  const value = parseJson(textOf(await readLimited(file, MOST_MIB), file), file);
  try {
    return checked(value);
  } catch (error) {
    throw Object.assign(error as Error, { message: `${(error as Error).message} (in ${file})` });
  }
}

/** Fine-tunes are told by their names, which converters keep in the file's. */
function suggested(model: unknown, pair: Pair): Profile {
  if (pair.isTiny) return TINY;
  const squeezed = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');
  const file = squeezed(basename(pair.model));
  const isNamed = ([name, { profile }]: [string, Entry]): boolean =>
    file.includes(squeezed(seriesOf(name))) && !FAMILIES.some((family) => family.profile === profile);
  return (sourceOf(model)?.entry ?? [...CATALOGUE].find(isNamed)?.[1])?.profile ?? pair.family.profile;
}

/** A caller who has Qwen3.5's chat template frame some tools gets the call that this frame asks for. */
function baseFor(chosen: Profile, { tools = [], prompt }: ProfileSettings): Profile {
  const usesTemplate = tools.length > 0 || prompt?.system?.includes('{tools}');
  return chosen === QWEN_3_5 && usesTemplate ? QWEN_3_5_XML : chosen;
}

/** What each field's own check cannot see. */
function checkParts({ refusal, prompt, tools }: Profile, own: ProfileSettings): void {
  const { prefill } = formOf(prompt.answer);
  if (refusal?.startsWith(prefill) && /^\d/.test(refusal.slice(prefill.length))) {
    throw outOfRange('profile.refusal', `a reply that parts from ${show(prompt.answer)} by its first digit`, refusal);
  }
  if (own.tools?.length && !prompt.system?.includes('{tools}'))
    throw outOfRange('profile.prompt.system', 'text with {tools}, since there are tools', prompt.system);
  if (tools.length === 0 && prompt.system?.includes('{tools}'))
    throw outOfRange('profile.tools', 'a list of tools, since the system turn has {tools}', tools);
}

export function profileFor(settings: OpenSettings, pair: Pair, own: ProfileSettings): Profile {
  const { minImageTokens = own.minImageTokens, zoomImageTokens = own.zoomImageTokens } = settings;
  const base = baseFor(named(own.extends ?? '') ?? suggested(settings.model, pair), own);
  const profile = extended(base, own);
  const { maxImageTokens = profile.maxImageTokens } = settings;
  if ((settings.minImageTokens ?? (settings.maxImageTokens ? 0 : own.minImageTokens) ?? 0) > maxImageTokens) {
    throw outOfRange('minImageTokens', `at most maxImageTokens, ${maxImageTokens}`, minImageTokens);
  }
  checkParts(profile, own);
  // Budgets that were not asked for give way to a lower maxImageTokens. Under a higher one, a closer look at its usual
  // budget would have too small a window, so it takes the first view's size.
  const zoom =
    maxImageTokens > base.maxImageTokens
      ? null
      : base.zoomImageTokens && Math.min(base.zoomImageTokens, maxImageTokens);
  return {
    ...profile,
    maxImageTokens,
    minImageTokens: Math.min(minImageTokens ?? profile.minImageTokens, maxImageTokens),
    zoomImageTokens: zoomImageTokens === undefined ? zoom : zoomImageTokens,
  };
}
