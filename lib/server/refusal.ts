import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { VpsgError, type VpsgErrorCode } from '../base/errors.js';

/** The server's own codes. */
const STATUSES = {
  INVALID_REQUEST: 400,
  NOT_GROUNDING: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NO_SUCH_ROUTE: 404,
  METHOD_NOT_ALLOWED: 405,
  BODY_TOO_LARGE: 413,
  NOT_JSON: 415,
  NOT_THERE: 422,
  INTERNAL: 500,
  LOADING: 503,
  CLOSING: 503,
} as const;

/** The library's codes that do not mean that something broke. Its others get 500. */
const LIBRARY_STATUSES = {
  IMAGE_INVALID: 400,
  IMAGE_TOO_LARGE: 413,
  NOT_FOUND: 422,
  REPLAY_MISS: 422,
  UNDECIDED: 422,
  QUEUE_FULL: 429,
  MODEL_NEEDED: 501,
  TIMEOUT: 504,
} as const;

export const STATUS_BY_CODE: Partial<Record<Refusal['code'], ContentfulStatusCode>> = {
  ...STATUSES,
  ...LIBRARY_STATUSES,
};

export class Refusal extends Error {
  constructor(
    readonly code: keyof typeof STATUSES | VpsgErrorCode,
    message: string,
  ) {
    super(message);
  }

  get status(): ContentfulStatusCode {
    return STATUS_BY_CODE[this.code] ?? 500;
  }

  static of(error: Error): Refusal {
    if (error instanceof Refusal) return error;
    if (error instanceof VpsgError) return new Refusal(error.code, error.message);
    const isMisuse = error instanceof TypeError || error instanceof RangeError;
    return new Refusal(isMisuse ? 'INVALID_REQUEST' : 'INTERNAL', error.message);
  }
}
