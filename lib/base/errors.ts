import { inspect } from 'node:util';
import { withoutSecretsIfAddress } from './secrets.js';

export type VpsgErrorCode =
  | 'CLOSED'
  | 'DESKTOP_UNAVAILABLE'
  | 'DEVICE_UNAVAILABLE'
  | 'DOWNLOAD_CORRUPT'
  | 'DOWNLOAD_DENIED'
  | 'DOWNLOAD_FAILED'
  | 'ENGINE_CRASHED'
  | 'ENGINE_FAILED'
  | 'ENGINE_UNAVAILABLE'
  | 'FILE_INVALID'
  | 'IMAGE_INVALID'
  | 'IMAGE_NOT_FOUND'
  | 'IMAGE_TOO_LARGE'
  | 'MODEL_INVALID'
  | 'MODEL_MISMATCH'
  | 'MODEL_NOT_FOUND'
  | 'MODEL_UNSUPPORTED'
  | 'NOT_FINITE'
  | 'OUT_OF_MEMORY'
  | 'POINTER_MOVED'
  | 'QUEUE_FULL'
  | 'RATE_LIMITED'
  | 'SAMPLER_FAILED'
  | 'TIMEOUT'
  | 'UNDECIDED'
  | 'WRITE_FAILED';

/** Every failure but misuse (`TypeError`, `RangeError`) and an abort (`signal.reason`). */
export class VpsgError extends Error {
  override readonly name = 'VpsgError';
  readonly code: VpsgErrorCode;

  constructor(code: VpsgErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A value as a message quotes it: short, and without the credentials or the query of a URL. */
export function show(value: unknown): string {
  const limits = { depth: 1, maxArrayLength: 8, maxStringLength: 80, breakLength: Infinity };
  if (typeof value === 'string') return inspect(withoutSecretsIfAddress(value), limits);
  if (value instanceof URL) return `the URL ${show(value.href)}`;
  const text = inspect(value, limits);
  // A nested URL may have been cut short before its @, so its password can no longer be told from its host.
  return text.includes('://') ? 'an object that holds a URL' : text;
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, got ${show(value)}`);
}

export function outOfRange(name: string, expected: string, value: unknown): RangeError {
  return new RangeError(`${name} must be ${expected}, got ${show(value)}`);
}
