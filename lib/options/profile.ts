// A profile, as an object or a JSON file gives it. What it leaves out comes from the profile that it extends.
import { z } from 'zod';
import { BOOLEAN, fields, integer, list, oneOf, text } from './kinds.js';
import { PROMPT } from './locate.js';

const TEXT = text(8_000);
export const MOST_IMAGE_TOKENS = 32_768;

function isSmallJson(value: unknown): boolean {
  try {
    return JSON.stringify(value).startsWith('{') && JSON.stringify(value).length <= 8_000;
  } catch {
    return false; // it is circular, or nested past the stack
  }
}

export const PROFILE = fields({
  version: z.literal(1, '1, the only format of profiles that this vpsg reads').optional(),
  extends: TEXT.optional().describe("a catalogue name or tiny; default: the model's own profile"),
  prompt: fields({ ...PROMPT.out.shape, system: TEXT.nullable().optional() }).optional(),
  tools: list(z.custom<object>(isSmallJson, 'an object of at most 8000 characters as JSON'), 0, 16, 'tools')
    .optional()
    .describe("for {tools} in the system turn, where the model's chat template frames them"),
  rawNewlines: BOOLEAN.optional().describe('newlines in the tools are written as they are, not as \\n'),
  dropFullStop: BOOLEAN.optional().describe('a target loses its last full stop'),
  range: z.union([oneOf(['pixels']), integer(10, 100_000)], "'pixels' or the number that answers run up to").optional(),
  refusal: TEXT.min(1, 'a reply, or null').nullable().optional().describe('how the model says "not there"'),
  lead: TEXT.optional().describe('begins the reply to the question, before its yes or no'),
  ask: TEXT.regex(/\{target\}/, 'text with {target}, which stands for the question')
    .optional()
    .describe("what ask puts to the model, with the caller's question as {target}"),
  minImageTokens: integer(0, MOST_IMAGE_TOKENS).optional(),
  maxImageTokens: integer(1, MOST_IMAGE_TOKENS).optional(),
  zoomImageTokens: integer(1, MOST_IMAGE_TOKENS).nullable().optional().describe("null is the first view's size"),
  guidance: BOOLEAN.optional().describe('whether it is on unless a call says otherwise'),
});

export interface ProfileOptions extends z.input<typeof PROFILE> {}
export type ProfileSettings = z.output<typeof PROFILE>;
