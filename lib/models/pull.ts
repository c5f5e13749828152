import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { outOfRange, VpsgError, wrongType } from '../base/errors.js';
import { HubCache, type Pick } from '../hub/cache.js';
import { isIntact } from '../hub/checksum.js';
import { isOffline } from '../hub/settings.js';
import { check } from '../options/check.js';
import { PULL, type PullOptions, type PullSettings } from '../options/open.js';
import { catalogueName, NAMES } from './catalogue.js';
import {
  DEFAULT_QUANT,
  ggufsIn,
  modelsWith,
  pickCached,
  pickFiles,
  pickModel,
  type Source,
  sourceOf,
} from './sources.js';

const MAX_FILES_NAMED = 30;

export interface ModelFiles {
  model: string;
  projector: string;
}

function bundled(name: string): string {
  return fileURLToPath(new URL(`../../deps/tiny/${name}`, import.meta.url));
}

/** Nothing stands for tiny. */
export function knownSource(name: unknown): Source | undefined {
  const source = sourceOf(name);
  if (source || catalogueName(name)) return source;
  throw (typeof name === 'string' ? outOfRange : wrongType)('name', `hf:OWNER/REPO, or one of ${NAMES}`, name);
}

const listOf = (files: string[]): string => files.slice(0, MAX_FILES_NAMED).join(', ');

function whyNoFiles(source: Source, names: string[]): string {
  if (pickModel(source, names, names)) return 'has no mmproj projector. Download the files, and give both by path.';
  const { repository, quant = DEFAULT_QUANT } = source;
  const fitting = modelsWith(quant, names);
  if (fitting.length > 1) {
    const advice = 'If their quants differ, name one in full, as in UD-Q4_K_XL. Otherwise give files by path.';
    return `has several ${quant} models: ${listOf(fitting)}. ${advice}`;
  }
  const models = ggufsIn(names, false);
  const listed = models.length > 0 ? ` Its models are ${listOf(models)}.` : '';
  const advice = `Name a quant as in hf:${repository}:Q8_0, or give files by path.`;
  return `lacks a ${quant} model that is whole and in no folder.${listed} ${advice}`;
}

function listedFiles(source: Source, names: string[]): string[] {
  const files = pickFiles(source, names, names);
  if (files) return files;
  throw new VpsgError('MODEL_NOT_FOUND', `${source.repository} ${whyNoFiles(source, names)}`);
}

async function downloaded(source: Source, cache: HubCache, settings: PullSettings, only?: string): Promise<string[]> {
  const { name, entry } = source;
  if (entry?.nonCommercial)
    settings.onWarning?.(`${name} has the licence "${entry.licence}": keep to non-commercial use.`);
  // Loaded late: the hub's client is large, and a cached model has no use for it.
  const { download } = await import('../hub/download.js');
  const pick = (names: string[]): string[] => listedFiles(source, names).filter((each) => each === (only ?? each));
  return download(cache, pick, settings);
}

/** Whether the one model that another tool left in the cache is the repository's only one, only the hub could say. */
async function onlyOne(source: Source, cache: HubCache, settings: PullSettings, error: unknown): Promise<string[]> {
  const unreachable =
    isOffline() || (error instanceof VpsgError && /^(DOWNLOAD_(FAILED|DENIED)|RATE_LIMITED)$/.test(error.code));
  // A quant that was named never gives way to a near match, if a stored listing shows that the hub has a better one.
  const pick: Pick = ({ names, listed }) => pickFiles(source, names, (source.quant && listed) || names);
  const files = unreachable && (await cache.find(pick));
  if (!files) throw error;
  settings.onWarning?.(`The hub gave no listing, so ${source.name} is the one model of it in the cache: ${files[0]}`);
  return files;
}

/** Reads the cached files whole, and fetches them again if one does not match its checksum. Gives the new paths. */
async function replaced(
  source: Source,
  cache: HubCache,
  files: string[],
  settings: PullSettings,
): Promise<string[] | undefined> {
  const { signal, onWarning } = settings;
  for (const file of files) {
    const hash = await cache.checksumOf(file);
    if (hash === undefined || (await isIntact(file, hash, signal))) continue;
    const damage = `${file} is damaged: it does not match the hub's checksum.`;
    onWarning?.(`${damage} Fetching it again.`);
    return downloaded(source, cache, settings).catch((cause: unknown) => {
      if (!(cause instanceof VpsgError)) throw cause;
      const reason = isOffline() ? 'HF_HUB_OFFLINE is set.' : cause.message;
      const advice = `\`vpsg pull ${source.name}\` fetches it again, but this try failed: ${reason}`;
      throw new VpsgError('MODEL_INVALID', `${damage} ${advice}`, { cause });
    });
  }
  return undefined;
}

/** Holds a file with no known checksum against the hub's. If the hub cannot be asked, the first error stands. */
async function refetched(source: Source, cache: HubCache, file: string, settings: PullSettings): Promise<boolean> {
  settings.onWarning?.(`${file} would not open. Fetching it again, if it differs from the hub's.`);
  try {
    const [path] = await downloaded(source, cache, settings, basename(file));
    // The repository has a newer commit, whose files belong together.
    if (path !== file) await downloaded(source, cache, settings);
    return true;
  } catch {
    return false;
  }
}

/** For a cached model that would not open. Gives whether it is worth another try. */
export async function mendModel(source: Source, settings: PullSettings, failure: VpsgError): Promise<boolean> {
  const cache = new HubCache(source.repository, settings.cacheDir);
  const files = (await cache.find((snapshot) => pickCached(source, snapshot))) ?? [];
  if (await replaced(source, cache, files, settings)) return true;
  // A file that vpsg did not fetch may be the user's own, so it is replaced only if it is itself at fault.
  const blamed = failure.code === 'MODEL_INVALID' && files.find((file) => failure.message.includes(file));
  if (!blamed || (await cache.checksumOf(blamed))) return false;
  return refetched(source, cache, blamed, settings);
}

/** `verify` costs a reading of the cached files. */
export async function fetchModel(
  source: Source | undefined,
  settings: PullSettings,
  verify = false,
): Promise<ModelFiles> {
  settings.signal?.throwIfAborted();
  if (!source) return { model: bundled('tiny.gguf'), projector: bundled('mmproj-tiny.gguf') };
  const cache = new HubCache(source.repository, settings.cacheDir);
  const cached = await cache.find((snapshot) => pickCached(source, snapshot));
  const files = cached
    ? (verify && (await replaced(source, cache, cached, settings))) || cached
    : await downloaded(source, cache, settings).catch((error) => onlyOne(source, cache, settings, error));
  const [model, projector] = files as [string, string];
  return { model, projector };
}

/**
 * Downloads a model, by its name or as `hf:OWNER/REPO[:QUANT]`, and its projector, and gives their paths. Files that
 * are in the cache are checked against their checksums, and fetched only if they are damaged.
 *
 * @example
 * await pull('qwen3-vl-4b', { onProgress: ({ loaded, total }) => bar.update(loaded / total) });
 */
export async function pull(name: string, options: PullOptions = {}): Promise<ModelFiles> {
  const [source, settings] = [knownSource(name), check('options', PULL, options)];
  // A stream that is aborted has an error of its own.
  return fetchModel(source, settings, true).catch((error) => Promise.reject(settings.signal?.reason ?? error));
}
