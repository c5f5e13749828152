import { VpsgError, type VpsgErrorCode } from './errors.js';
import { withoutSecretsIfAddress } from './secrets.js';

/** A scheme has two letters or more, which tells it from a drive. A file URL with a login is not one that Node opens. */
const REMOTE_URL = /^[\s'"<]*(?!file:\/\/(?![^/]*@))[a-z][a-z\d+.-]+:\/\//i;

/** Taken for a path, such a URL would be printed whole, credentials and all, as a file that does not exist. */
export function isRemoteUrl(value: unknown): value is string {
  return typeof value === 'string' && REMOTE_URL.test(value);
}

/** `code` is that of a file which is missing, and `advice` is a sentence. */
export function refuseRemoteUrl(value: unknown, code: VpsgErrorCode, advice: string): void {
  if (isRemoteUrl(value))
    throw new VpsgError(code, `${withoutSecretsIfAddress(value)} is a URL, not a file. ${advice}`);
}
