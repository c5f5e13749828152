// The hub's settings, read as its Python client reads them.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** A .env file, a service's settings and `--flag=~/x` all leave the tilde in. */
export function expandHome(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, homedir));
}

export function hubHome(): string {
  const { HF_HOME, XDG_CACHE_HOME } = process.env;
  return HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
}

const isTrue = (value = ''): boolean => /^(1|true|yes|on)$/i.test(value.trim());

/** Where models go, and then where release 0.1.0 put them, if that differs: it did not read HUGGINGFACE_HUB_CACHE. */
export function cacheFolders(chosen?: string): [string, ...string[]] {
  if (chosen !== undefined) return [chosen];
  const { HF_HUB_CACHE, HUGGINGFACE_HUB_CACHE } = process.env;
  const usual = expandHome(HF_HUB_CACHE || join(hubHome(), 'hub'));
  return HUGGINGFACE_HUB_CACHE && !HF_HUB_CACHE ? [expandHome(HUGGINGFACE_HUB_CACHE), usual] : [usual];
}

export function cacheFolder(chosen?: string): string {
  return cacheFolders(chosen)[0];
}

/** vpsg takes no token as an argument, so every token is implicit. */
export function withholdsToken(): boolean {
  return isTrue(process.env.HF_HUB_DISABLE_IMPLICIT_TOKEN);
}

/** HF_TOKEN, or else the one that `hf auth login` stored. */
export function hubToken(): string | undefined {
  if (withholdsToken()) return undefined;
  const { HF_TOKEN, HUGGING_FACE_HUB_TOKEN, HF_TOKEN_PATH } = process.env;
  const given = (HF_TOKEN || HUGGING_FACE_HUB_TOKEN)?.trim();
  try {
    return given || readFileSync(expandHome(HF_TOKEN_PATH || join(hubHome(), 'token')), 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** It may hold a password, so it goes into no message as it is. */
export function hubEndpoint(): string {
  return (process.env.HF_ENDPOINT?.trim() || 'https://huggingface.co').replace(/\/+$/, '');
}

export function isOffline(): boolean {
  return isTrue(process.env.HF_HUB_OFFLINE);
}

/** Seconds for which the hub may send nothing. */
export function longestSilence(): number {
  const seconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT);
  return seconds > 0 ? Math.min(seconds, 300) : 30;
}
