/** Milliseconds of the whole call, without its wait in the queue. */
export interface Timings {
  /** Reading, decoding and resizing the image, and tokenising the prompt. */
  input: number;
  /** The vision encoder. */
  encode: number;
  /** The prompt and the image through every route. */
  prefill: number;
  /** The steps of the answer, with the sampler's time. */
  answer: number;
  total: number;
}

export class Stopwatch {
  readonly timings: Timings = { input: 0, encode: 0, prefill: 0, answer: 0, total: 0 };
  #last = performance.now();

  /** Counts the time since the last lap towards `stage`, and gives the times so far. */
  lap(stage: Exclude<keyof Timings, 'total'>): Timings {
    const took = performance.now() - this.#last;
    this.#last += took;
    this.timings[stage] += took;
    this.timings.total += took;
    return { ...this.timings };
  }

  /** Leaves the time since the last lap uncounted. */
  skip(): void {
    this.#last = performance.now();
  }
}
