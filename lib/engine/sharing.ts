const NOTHING = new Int32Array();

/** Answers that have been given the same tokens are computed once, by the first of them, until they part. */
export class Sharing {
  #leaders: number[];

  constructor(answers: number) {
    this.#leaders = Array<number>(answers).fill(0);
  }

  leaderOf(answer: number): number {
    return this.#leaders[answer] as number;
  }

  /** What to feed each answer natively, and whose state it must take on first. */
  next(tokens: Int32Array[]): { fed: Int32Array[]; parents: Int32Array } {
    const before = this.#leaders;
    const futures = tokens.map((each, answer) => `${before[answer]} ${each.join()}`);
    this.#leaders = futures.map((future) => futures.indexOf(future));
    const leads = (answer: number): boolean => this.#leaders[answer] === answer;
    return {
      fed: tokens.map((each, answer) => (leads(answer) ? each : NOTHING)),
      parents: Int32Array.from(before, (leader, answer) => (leads(answer) ? leader : answer)),
    };
  }
}
