export interface Guidance {
  /** The weight of the shuffled routes on a number's first digit. */
  alpha: number;
  /** Each further digit multiplies that weight by this. */
  decay: number;
  /** One shuffled route for each. */
  seeds: readonly number[];
  /** Whose positions are shuffled: the decoder's M-RoPE ids, or the vision encoder's, at an encode for each seed. */
  shuffle: 'decoder' | 'encoder';
  /** Leaves out candidates whose main probability is under this share of the best one's. */
  plausibility: number;
  /** Answers from the main route, and runs the shuffled ones only when a digit that matters is in doubt. */
  lazy: boolean;
}

export interface Candidate {
  /** A digit, a comma, a space or the closing bracket. */
  token: string;
  /** One a route, the main route first. Normalised over the whole vocabulary. */
  logProbs: number[];
}

export interface Step {
  /** The index of the pass in `Location.passes`. */
  pass: number;
  /** What is being located. `locateMany` takes its targets' steps in turn. */
  target?: string;
  /** The answer so far, after the prefill. */
  text: string;
  /** The weight of the shuffled routes at this step, after decay. */
  alpha: number;
  /** `guidance.plausibility`, for the sampler to apply. */
  plausibility?: number;
  /** Every token that the state machine allows next. */
  candidates: Candidate[];
}

export interface Answer {
  target: string;
  /** After the prefill, such as `12, 34]`. */
  text: string;
  steps: (Step & { token: string })[];
}

/** Returns one of the step's candidates. */
export type Sampler = (step: Step) => Candidate | Promise<Candidate>;
