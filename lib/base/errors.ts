import type { Rectangle } from './geometry.js';
import { describe, quote } from './quoting.js';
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
  | 'MODEL_NEEDED'
  | 'MODEL_NOT_FOUND'
  | 'MODEL_UNSUPPORTED'
  | 'NOT_FINITE'
  | 'NOT_FOUND'
  | 'OUT_OF_MEMORY'
  | 'POINTER_MOVED'
  | 'QUEUE_FULL'
  | 'RATE_LIMITED'
  | 'REPLAY_MISS'
  | 'SAMPLER_FAILED'
  | 'TIMEOUT'
  | 'UNDECIDED'
  | 'WRITE_FAILED';

/** Every failure but misuse (`TypeError`, `RangeError`) and an abort (`signal.reason`). */
export class VpsgError extends Error {
  override readonly name = 'VpsgError';
  readonly code: VpsgErrorCode;
  /** Of `TIMEOUT` and `REPLAY_MISS`: the rectangles that stood in the way, in the units of the point, where known. */
  declare readonly changed?: Rectangle[];
  /** Of the same: the last picture as a PNG, cropped and painted. It is not enumerable, so logs leave it out. */
  declare readonly frame?: Buffer;
  /** Of a wait's `TIMEOUT`: what the target was when last seen. It is missing if no look was finished. */
  declare readonly state?: 'absent' | 'present' | 'unstable';

  constructor(code: VpsgErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * A value as a message quotes it: short, on one line, and without the credentials or the query of a URL. An instance of
 * a class, or anything large, is named instead, as in "a Page".
 */
export function show(value: unknown): string {
  if (typeof value === 'string') return quote(withoutSecretsIfAddress(value));
  try {
    if (value instanceof URL) return `the URL ${show(value.href)}`;
    return describe(value);
  } catch {
    // A proxy or a getter may throw, and that must not replace the error which is being worded.
    return 'an object';
  }
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${expected}, got ${show(value)}`);
}

export function outOfRange(name: string, expected: string, value: unknown): RangeError {
  return new RangeError(`${name} must be ${expected}, got ${show(value)}`);
}
