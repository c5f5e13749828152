// The models in the cache.
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { cachedRepositories, HubCache, type Snapshot } from '../hub/cache.js';
import { CATALOGUE } from './catalogue.js';
import {
  DEFAULT_QUANT,
  ggufsIn,
  isModel,
  pickCached,
  pickModel,
  quantOf,
  REPOSITORY,
  type Source,
  sourceOf,
} from './sources.js';

export function cachedFiles(name: string, cacheDir?: string): Promise<string[] | undefined> {
  const source = sourceOf(name) as Source;
  return new HubCache(source.repository, cacheDir).find((snapshot) => pickCached(source, snapshot));
}

export async function sizeOf(files: string[] = []): Promise<number> {
  return (await Promise.all(files.map((file) => stat(file)))).reduce((sum, { size }) => sum + size, 0);
}

/** The `hf:` names of the cached models that have a projector, and no name in the catalogue. */
export async function otherNames(cacheDir?: string): Promise<string[]> {
  const found = new Set<string>();
  for (const repository of (await cachedRepositories(cacheDir)).filter((name) => REPOSITORY.test(name))) {
    const isListed = [...CATALOGUE.values()].some((entry) => entry.repository === repository);
    for (const { names } of await new HubCache(repository, cacheDir).snapshots()) {
      for (const quant of ggufsIn(names, true).length > 0 ? ggufsIn(names, false).map(quantOf) : []) {
        if (!isListed || quant !== DEFAULT_QUANT) found.add(`hf:${repository}${quant ? `:${quant}` : ''}`);
      }
    }
  }
  return [...found].sort();
}

/** Gives the bytes that it freed. Its projector stays while any other model of the repository is there. */
export async function removeModel(source: Source, cacheDir?: string): Promise<number> {
  const cache = new HubCache(source.repository, cacheDir);
  const snapshots = await cache.snapshots();
  const picked = (pick: (snapshot: Snapshot) => string | undefined): string[] =>
    snapshots.flatMap((each) => [pick(each) ?? []].flat().map((name) => join(each.folder, name)));
  const models = picked((each) => pickModel(source, each.names, each.listed));
  const isLast = (await cache.files()).every((file) => models.includes(file) || !isModel(basename(file)));
  return cache.remove(isLast ? [...models, ...picked((each) => pickCached(source, each)?.[1])] : models, isLast);
}
