// The paper's algorithm (its appendix B), one token of `[x, y]` at a time.
import { show, wrongType } from '../arguments.js';
import { VpsgError } from '../errors.js';
import type { Point, Size } from '../image/geometry.js';
import { alphaAfter, favourite } from './scores.js';
import { type Closer, pointOf, stateAfter } from './state-machine.js';
import type { Candidate, Guidance, Sampler, Step } from './types.js';

/** The main route and the shuffled ones. All have read the same prompt, up to the opening bracket. */
export interface Routes {
  /** What each route thinks of `token` coming next. A closer has many spellings, such as `]` and `]}`. */
  spellings(token: string): Candidate[];
  /** Appends `token` to every route, in one batch. */
  feed(token: string): Promise<void>;
}

export interface Rules {
  range: Size;
  closer: Closer;
  guidance: Guidance;
  sampler: Sampler;
}

export interface Answer {
  /** In units of the range. */
  point: Point;
  steps: (Step & { token: string })[];
}

export async function writeAnswer(routes: Routes, { range, closer, guidance, sampler }: Rules): Promise<Answer> {
  const steps: Answer['steps'] = [];
  for (let text = ''; ; ) {
    const { allowed, digits } = stateAfter(text, range, closer);
    const candidates = allowed.map((token) => favourite(routes.spellings(token)));
    const step = {
      pass: 0,
      text,
      alpha: alphaAfter(digits, guidance),
      plausibility: guidance.plausibility,
      candidates,
    };
    const token = await choose(sampler, step);
    steps.push({ ...step, token });
    text += token;
    if (token === closer) return { point: pointOf(text, range), steps };
    await routes.feed(token);
  }
}

async function choose(sampler: Sampler, step: Step): Promise<string> {
  let choice: Candidate | undefined;
  try {
    // A copy, so that a sampler may sort or edit what it is given.
    choice = await sampler(structuredClone(step));
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : show(cause);
    throw new VpsgError('SAMPLER_FAILED', `The sampler threw after ${show(step.text)}: ${reason}`, { cause });
  }
  const tokens = step.candidates.map(({ token }) => token);
  const chosen = tokens.find((token) => token === choice?.token);
  if (chosen !== undefined) return chosen;
  throw wrongType("sampler's result", `one of the step's candidates (${tokens.map(show).join(' ')})`, choice);
}
