// What is known of one run of `vpsg check`, on one device. It is plain data, since it passes between processes.
import type { DeviceChoice } from '../addon/devices.js';
import { VpsgError, type VpsgErrorCode } from '../base/errors.js';
import type { Finding } from '../eval/diagnosis.js';
import type { Times } from './check-times.js';

export interface Failure {
  /** Misuse and the unforeseen have the codes that `vpsg serve` gives them. */
  code: VpsgErrorCode | 'INVALID_REQUEST' | 'INTERNAL' | 'INTERRUPTED';
  message: string;
}

/** What can be said of a GGUF file without its name. */
export interface FileFacts {
  architecture: string;
  /** The number types of its tensors, with the commonest first. */
  types: string[];
  bytes: number;
}

/** A run that ends in an error has what was known by then. */
export interface Run {
  files?: { model?: FileFacts; projector?: FileFacts };
  maxImageTokens?: number;
  /** The device that gave the answers. */
  device?: DeviceChoice;
  /** A GPU that took the model and then failed, so that `auto` went on with `device`. */
  failedGpu?: Pick<DeviceChoice, 'backend' | 'name'>;
  parts: Finding[];
  times: Times;
  error?: Failure;
}

export function failureOf(error: unknown): Failure {
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof VpsgError) return { code: error.code, message };
  const isMisuse = error instanceof TypeError || error instanceof RangeError;
  return { code: isMisuse ? 'INVALID_REQUEST' : 'INTERNAL', message };
}

export function errorOf({ code, message }: Failure): Error {
  if (code === 'INVALID_REQUEST' || code === 'INTERNAL' || code === 'INTERRUPTED') return new Error(message);
  return new VpsgError(code, message);
}

export function failedParts({ parts }: Run): Finding['part'][] {
  return parts.filter(({ ok }) => ok === false).map(({ part }) => part);
}

export function resultOf({ ok }: Finding): string {
  if (ok === null) return 'unclear';
  return ok ? 'ok' : 'FAILED';
}
