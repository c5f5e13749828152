// The arguments and options of a locator's calls. Their types, checks and flags all come from here.
import { z } from 'zod';
import type { Rectangle } from '../base/geometry.js';
import { ANSWER } from './answer.js';
import { check } from './check.js';
import {
  BOOLEAN,
  callback,
  fields,
  integer,
  list,
  MILLISECONDS,
  number,
  oneOf,
  orInfinity,
  PATH,
  RECTANGLE,
  RECTANGLES,
  SIGNAL,
  text,
} from './kinds.js';
import type { Sampler } from './sampler.js';

const SHARE = number(0, 1);
const TEMPLATE = text(8_000);

export const TARGET = text(2_000).regex(/\S/, "a description such as 'the Save button', not empty");
export const QUESTION = text(2_000).regex(/\S/, "a question such as 'Is the dialog open?', not empty");
export const TARGETS = list(TARGET, 0, 1_000, 'strings');

export const GUIDANCE = fields({
  alpha: number(0, 100).default(0.55).describe("the weight of the shuffled routes on a number's first digit"),
  decay: SHARE.default(0.4).describe('the factor on that weight for each further digit'),
  seeds: list(integer(0, 2 ** 32 - 1), 1, 32, 'seeds')
    .prefault([1, 2, 3])
    .describe('one shuffled route for each'),
  shuffle: oneOf(['decoder', 'encoder']).default('decoder').describe('whose image positions are shuffled'),
  plausibility: SHARE.default(0).describe("leave out tokens under this share of the best one's probability"),
  lazy: BOOLEAN.default(false).describe('run the shuffled routes only when a digit that matters is in doubt'),
});

export const PROMPT = fields({
  system: TEMPLATE.optional().describe('the system turn'),
  user: TEMPLATE.optional().describe('follows the image, and is always plain text'),
  answer: ANSWER.optional().describe("the reply with slots, such as '[{x}, {y}]', or its start up to a [ or ("),
  question: TEMPLATE.optional().describe("asks whether the target is there, in place of the model's own refusal"),
});

/** What the model is about to do. */
export interface CallProgress {
  /** Counts the call's looks at the image and at parts of it, from 0. */
  pass: number;
  /** As in `Timings`. Where the cache holds a stage's work, the next follows at once. */
  stage: 'encode' | 'prefill' | 'answer';
  /** The part that this look is at, in the units of the point. */
  window: Rectangle;
}

export const LOCATE = fields({
  guidance: z.union([BOOLEAN, GUIDANCE], 'true, false or an object').optional().describe("default: the model's own"),
  // Sixteen halvings bring the longest side that an image may have down to a pixel.
  zoom: z
    .union([oneOf(['auto']), integer(0, 16)], "'auto' or a number of passes")
    .default('auto')
    .describe("the most extra passes around the point; 0 is the paper's single pass"),
  region: RECTANGLE.optional().describe('look only here'),
  ignore: RECTANGLES.optional().describe('what may change: it is painted over, and no point is given inside it'),
  prompt: PROMPT.prefault({}).describe("replaces parts of the model's own prompt"),
  threshold: SHARE.default(0.5).describe('the least share of yes that means "there"'),
  replay: PATH.optional().describe('a folder that remembers answers, so that a known picture needs no model'),
  replayMode: oneOf(['update', 'read', 'only'])
    .default('update')
    .describe('read never writes to the folder, and only never asks the model'),
  replayFrames: BOOLEAN.default(false).describe('store each picture too, so that a caret or faint noise is forgiven'),
  timeout: orInfinity(MILLISECONDS)
    .optional()
    .describe('ends the call after this many ms; 0 looks once. Default: none, or for a wait 30 s after its first look'),
  interval: MILLISECONDS.default(250).describe('of a wait: the pause before the next capture, in ms'),
  onProgress: callback<(progress: CallProgress) => void>().optional().describe('hears of each pass and its stages'),
  sampler: callback<Sampler>().optional().describe('chooses each token of the answer, in place of defaultSampler'),
  signal: SIGNAL.optional().describe('ends the call, which rejects with its reason'),
});

export const LIMIT = fields({ limit: integer(1, 1_000).default(20).describe('the most elements to find') });
export const FIND_ALL = fields({ ...LOCATE.out.shape, ...LIMIT.out.shape });

export interface LocateOptions extends z.input<typeof LOCATE> {}
export interface FindAllOptions extends z.input<typeof FIND_ALL> {}
export interface Guidance extends z.output<typeof GUIDANCE> {}
export type GuidanceOptions = Partial<Guidance>;
/** Templates, in which `{target}`, `{width}` and `{height}` are filled in. */
export interface Prompt extends Record<keyof z.output<typeof PROMPT>, string> {}
export type LocateSettings = Omit<z.output<typeof LOCATE>, 'guidance'> & { guidance: Guidance };

export function guidanceOf(given: unknown): Guidance {
  const guidance = check('guidance', GUIDANCE, typeof given === 'boolean' ? { alpha: given ? undefined : 0 } : given);
  // Routes that carry no weight are not worth their prefill.
  return guidance.alpha === 0 ? { ...guidance, seeds: [] } : guidance;
}

/** Checked options. Whether guidance is on by default is not known until a model has been opened. */
export type CallSettings = z.output<typeof LOCATE>;

export function callSettings(options: unknown = {}): CallSettings {
  const settings = check('options', LOCATE, options);
  if (settings.replayMode === 'only' && settings.replay === undefined) {
    throw new TypeError("replayMode 'only' answers from a folder alone, so it needs the option replay.");
  }
  return settings;
}

export function withGuidance(settings: CallSettings, guidedByDefault: boolean): LocateSettings {
  return { ...settings, guidance: guidanceOf(settings.guidance ?? guidedByDefault) };
}

export function locateSettings(options?: unknown, guidedByDefault = true): LocateSettings {
  return withGuidance(callSettings(options), guidedByDefault);
}
