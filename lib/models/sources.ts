// What a model's name stands for on the hub: a repository, and two of its files.
import { outOfRange } from '../base/errors.js';
import type { Snapshot } from '../hub/cache.js';
import { CATALOGUE, catalogueName, type Entry } from './catalogue.js';

export interface Source {
  /** As it is listed and reported. */
  name: string;
  repository: string;
  /** Else Q4_K_M. */
  quant?: string;
  entry?: Entry;
}

export const DEFAULT_QUANT = 'Q4_K_M';
/** A type, after its maker's mark if it has one. Q2.5 is not a type, but the start of a model's name. */
const QUANT = /(?<=^|[-._])(?:UD-|i1-)?(?:[IT]?Q\d(?!\.\d)\w*|(?:MX|NV)FP4\w*|BF16|FP?(?:16|32))(?=[-.])/gi;
/**
 * Drafts for speculative decoding, as `sidecars` in llama.cpp's common/download.cpp names them. There too only lower case
 * counts: Qwen3.5-4B-MTP-Q4_K_M.gguf is a whole model.
 */
const DRAFT = /(?:^|[-._])(?:mtp|dflash|eagle3|dspark)-/;
/** The hub allows no two dots, and its cache writes a slash as two hyphens. */
export const REPOSITORY = /^(?!.*(--|\.\.))\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;

/** Nothing for tiny, or for what can only be a path. */
export function sourceOf(model: unknown): Source | undefined {
  const name = catalogueName(model) ?? (typeof model === 'string' ? model.trim() : '');
  const entry = CATALOGUE.get(name);
  if (entry) return { name, repository: entry.repository, entry };
  if (!/^hf:/i.test(name)) return undefined;
  const [, repository = '', quant] = /^hf:([^:]*)(?::([\w-]{1,32}))?$/i.exec(name) ?? [];
  if (!REPOSITORY.test(repository)) throw outOfRange('model', 'like hf:OWNER/REPO or hf:OWNER/REPO:Q8_0', model);
  const known = [...CATALOGUE.values()].find((each) => each.repository.toLowerCase() === repository.toLowerCase());
  return { name, repository: known?.repository ?? repository, quant, entry: known };
}

const normalised = (quant: string): string => quant.toUpperCase().replace(/\bFP(16|32)/g, 'F$1');

/** Such as Q8_0 or UD-Q4_K_XL. A name with two types, of its source and its own, gives both: BF16-Q4_K_M. */
export function quantOf(file: string): string | undefined {
  const types = file.match(QUANT);
  return types ? normalised(types.join('-')) : undefined;
}

/** Whether a file's name is that of a model, or a part of one, and not of something that is published beside it. */
export function isModel(name: string): boolean {
  // A model that was made with an importance matrix may say so before its quant.
  const isMatrix = /imatrix\.gguf$/i.test(name) || (/imatrix/i.test(name) && !quantOf(name));
  return /\.gguf$/i.test(name) && !/mmproj/i.test(name) && !DRAFT.test(name) && !isMatrix;
}

/** The models, or the projectors, among a repository's files. Those in folders or in parts are not taken. */
export function ggufsIn(names: string[], projectors: boolean): string[] {
  const whole = names.filter((name) => /^[^/\\]+\.gguf$/i.test(name) && !/-\d{5}-of-\d{5}\./.test(name));
  return whole.filter((name) => (projectors ? /mmproj/i.test(name) : isModel(name))).sort();
}

/** The models that have exactly this quant, or else those whose quant ends in it, as UD-Q4_K_XL does in Q4_K_XL. */
export function modelsWith(quant: string, names: string[]): string[] {
  const wanted = normalised(quant);
  const models = ggufsIn(names, false);
  const exact = models.filter((file) => quantOf(file) === wanted);
  return exact.length > 0 ? exact : models.filter((file) => quantOf(file)?.endsWith(`-${wanted}`));
}

/**
 * The cache may hold just a part of a repository, so a near match is judged among all the files that the hub listed.
 * With no listing, a UD- file is no near match, since those are published beside the plain ones.
 */
function fittingModels(quant: string, names: string[], listed?: string[]): string[] {
  const fitting = modelsWith(quant, names);
  if (fitting.some((file) => quantOf(file) === normalised(quant))) return fitting;
  if (!listed) return fitting.filter((file) => !quantOf(file)?.startsWith('UD-'));
  return modelsWith(quant, [...new Set([...names, ...listed])]);
}

/**
 * Picks among `names`. `listed` has all the files of the repository, if they are known. With no quant named and no
 * Q4_K_M, a repository's only model will do. Without proof that it is the only one, its name must have no quant.
 */
export function pickModel({ quant, entry }: Source, names: string[], listed?: string[]): string | undefined {
  const fitting = fittingModels(quant ?? DEFAULT_QUANT, names, listed);
  // Of several models in one repository, nothing says which is meant, or which projector is whose.
  if (fitting.length > 1 && !entry) return undefined;
  if (fitting.length > 0 || quant || entry) return fitting.find((file) => names.includes(file));
  const [only, ...others] = ggufsIn(names, false);
  if (only === undefined || others.length > 0) return undefined;
  const isOnlyListed = listed !== undefined && ggufsIn(listed, false).every((name) => name === only);
  return isOnlyListed || !quantOf(only) ? only : undefined;
}

export function pickFiles(source: Source, names: string[], listed?: string[]): [string, string] | undefined {
  const model = pickModel(source, names, listed);
  const projectors = ggufsIn(names, true);
  const types = [source.entry?.projectorType ?? 'F16', 'Q8_0', 'F16', 'BF16'];
  const withType = (type: string): string[] => projectors.filter((file) => quantOf(file)?.split('-').at(-1) === type);
  const [projector] = [...types.flatMap(withType), ...projectors];
  return model && projector ? [model, projector] : undefined;
}

export function pickCached(source: Source, { names, listed }: Snapshot): [string, string] | undefined {
  return pickFiles(source, names, listed);
}
