import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { VpsgError } from '../base/errors.js';
import { refuseRemoteUrl } from '../base/urls.js';
import { check } from '../options/check.js';
import { PATH } from '../options/kinds.js';
import type { OpenSettings } from '../options/open.js';
import { catalogueName, NAMES } from './catalogue.js';
import { fetchModel, mendModel } from './pull.js';
import { sourceOf } from './sources.js';

/** Checks `model` at once. The function returned gives the files that it stands for, which may cost a download. */
export function filesOf(settings: OpenSettings): () => Promise<{ model: string; projector?: string }> {
  const [{ projector }, source] = [settings, sourceOf(settings.model)];
  if (source || catalogueName(settings.model)) {
    return async () => ({ ...(await fetchModel(source, settings)), ...(projector && { projector }) });
  }
  const others = 'A repository is written hf:OWNER/REPO.';
  refuseRemoteUrl(settings.model, 'MODEL_NOT_FOUND', others);
  const model = check('model', PATH, settings.model);
  if (/\.gguf$/i.test(model) || existsSync(model)) return async () => ({ model, projector });
  throw new VpsgError(
    'MODEL_NOT_FOUND',
    `${model} does not exist, and ${basename(model)} is not one of ${NAMES}. ${others}`,
  );
}

/** Opens once more if the failure was down to a damaged download, which has been replaced by then. */
export async function withMending<T>(settings: OpenSettings, open: () => Promise<T>): Promise<T> {
  try {
    return await open();
  } catch (error) {
    const blamesFiles = error instanceof VpsgError && /^MODEL_(INVALID|MISMATCH|UNSUPPORTED)$/.test(error.code);
    const source = blamesFiles && sourceOf(settings.model);
    if (source && (await mendModel(source, settings, error as VpsgError))) return open();
    throw error;
  }
}
