/** The reason of a signal that a deadline has aborted. */
export const EXPIRED = Symbol('expired');

/** Aborts when the time is up, or with any of the signals that it was given. */
export class Deadline {
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #timer: ReturnType<typeof setTimeout> | undefined;

  /**
   * A timeout of 0 asks for one look, and so sets no time. The signals are kept, because Node 20 collects a timeout
   * signal that only AbortSignal.any refers to.
   */
  constructor(
    timeoutMs: number | undefined,
    readonly signals: (AbortSignal | undefined)[],
  ) {
    this.signal = AbortSignal.any([this.#controller.signal, ...signals.filter((signal) => signal !== undefined)]);
    if (timeoutMs && timeoutMs < Infinity) this.#timer = setTimeout(() => this.expire(), timeoutMs);
  }

  expire(): void {
    this.#controller.abort(EXPIRED);
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
