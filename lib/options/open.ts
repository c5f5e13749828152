// The options of `Locator.open` and `pull`. Their types, checks and flags all come from here.
import { z } from 'zod';
import { check } from './check.js';
import {
  BOOLEAN,
  callback,
  fields,
  integer,
  MILLISECONDS,
  nameOrUrl,
  number,
  oneOf,
  orInfinity,
  PATH,
  SIGNAL,
  text,
} from './kinds.js';
import { MOST_IMAGE_TOKENS, type ProfileOptions } from './profile.js';

const TOKENS = integer(1, MOST_IMAGE_TOKENS);

/** Bytes of a model and its projector together. */
export interface Progress {
  loaded: number;
  total: number;
}

export const PULL = fields({
  cacheDir: PATH.optional().describe('where downloaded models go (default: the Hugging Face cache)'),
  signal: SIGNAL.optional().describe('stops the download and the loading'),
  onProgress: callback<(progress: Progress) => void>().optional().describe('hears how a download is going'),
  onWarning: callback<(message: string) => void>()
    .optional()
    .describe('hears of a licence that limits use, and of captures, prompts and answers that look wrong'),
});

export const OPEN = fields({
  model: nameOrUrl('a name from `vpsg pull`, the path of a GGUF, or tiny, which knows only coloured buttons')
    .optional()
    .meta({ format: 'name|path' })
    .describe(
      'a name from `vpsg pull`, hf:OWNER/REPO[:QUANT], a GGUF, or tiny: a test model that knows only coloured buttons',
    ),
  preload: BOOLEAN.default(true).describe('download and load the model before a call needs it'),
  projector: PATH.optional().describe('the mmproj GGUF that was published with that GGUF'),
  profile: z
    .union(
      [text(32_767), z.custom<URL | ProfileOptions>((value) => typeof value === 'object' && value !== null)],
      'a name, the path of a JSON file, or an object',
    )
    .optional()
    .meta({ format: 'name|file', description: "the model's prompt, answer and budgets (default: by its name)" }),
  device: oneOf(['auto', 'cpu', 'cuda', 'metal', 'vulkan'])
    .default('auto')
    .describe('auto takes the best that has room'),
  threads: integer(1, 512).optional().describe('never more than there are cores (default: one a core, up to 16)'),
  batchSize: TOKENS.optional().describe('the most tokens that go through the model at once (default: by device)'),
  maxImageTokens: TOKENS.optional().describe('shrink larger images to this (default: by model)'),
  minImageTokens: integer(0, MOST_IMAGE_TOKENS)
    .optional()
    .describe('enlarge smaller images and regions to this (default: by model)'),
  zoomImageTokens: TOKENS.optional().describe('the size of each closer look (default: by model)'),
  cacheBytes: orInfinity(number(0, Infinity))
    .default(2 ** 30)
    .describe('the most memory kept for recent screenshots'),
  idle: orInfinity(MILLISECONDS).default(Infinity).describe('ms after which the model is freed, until the next call'),
  exactWeights: BOOLEAN.default(false).describe('convert no weights for speed'),
  ...PULL.out.shape,
});

export interface PullOptions extends z.input<typeof PULL> {}
export interface OpenOptions extends z.input<typeof OPEN> {}
export type PullSettings = z.output<typeof PULL>;
export type OpenSettings = z.output<typeof OPEN>;
export type Device = OpenSettings['device'];

export function openSettings(options: unknown = {}): OpenSettings {
  const settings = check('options', OPEN, options);
  if (settings.model === undefined && settings.projector !== undefined) throw new TypeError('projector needs a model.');
  return settings;
}
