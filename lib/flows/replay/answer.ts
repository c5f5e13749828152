// One file of a replay folder, in version 1 of its format. docs/replay.md describes it.
import { z } from 'zod';
import { digestOf } from '../../base/digest.js';
import { parseJson, textOf } from '../../base/files.js';
import { check } from '../../options/check.js';
import type { CallSettings } from '../../options/locate.js';
import type { Found, Reply } from '../../search/location.js';

/** What each kind of call answers. The waits and `findMany` ask as `find`, and `locateMany` as `locate`. */
export interface Answers {
  locate: Found;
  find: Found | null;
  findAll: Found[];
  ask: Reply;
}

export type Kind = keyof Answers;

/** All that an answer is filed under. The model and the way of searching are left out, so that they may change. */
export interface Question<K extends Kind = Kind> {
  call: K;
  /** For `ask`, the question itself. */
  target: string;
  prompt: CallSettings['prompt'];
  threshold?: number | undefined;
  limit?: number | undefined;
}

export function questionOf<K extends Kind>(
  call: K,
  target: string,
  { prompt, threshold, limit }: CallSettings & { limit?: number },
): Question<K> {
  return { call, target, prompt, threshold, limit };
}

const NUMBER = z.number('a number');
const STRING = z.string('a string');
export const POINT = z.object({ x: NUMBER, y: NUMBER }, 'an object');
const SIZE = z.object({ width: NUMBER, height: NUMBER }, 'an object');
const PART = STRING.optional();
export const PROMPT = z.object({ system: PART, user: PART, answer: PART, question: PART }, 'an object');
/** What is stored of a `Found`, besides its point. */
export const DETAILS = {
  corners: z.tuple([POINT, POINT], 'two points').optional(),
  confidence: NUMBER,
  presence: NUMBER.optional(),
  view: SIZE,
};
const PLACE = POINT.extend({ ...DETAILS, inCrop: z.boolean('true or false').optional() });
const REPLY = z.object({ yes: z.boolean('true or false'), probability: NUMBER }, 'an object');

const HEADER = z.object(
  {
    format: z.literal('vpsg-replay-answer', "'vpsg-replay-answer'"),
    version: z.literal(1, '1, the only version that this vpsg reads'),
  },
  'an object',
);

/** Parsing puts the keys in this order, on which the checksum depends. So a formatter may sort them in the file. */
const CONTENT = z.object({
  question: z.object(
    {
      call: z.enum(['locate', 'find', 'findAll', 'ask'], 'the name of a call'),
      target: STRING,
      prompt: PROMPT,
      threshold: NUMBER.optional(),
      limit: NUMBER.optional(),
    },
    'an object',
  ),
  /** It is null for a click that was carried over from a replay file, which is never replayed. */
  picture: SIZE.extend({ digest: STRING.regex(/^[\da-f]{64}$/, 'a SHA-256') }).nullable(),
  answer: z.union([PLACE, z.null(), z.array(PLACE), REPLY], 'an answer'),
  /** Marks a "not there" of a wait, which unlike `find` has also looked where a small target may be. */
  byWait: z.boolean('true or false').optional(),
  warnings: z.array(STRING, 'an array').optional(),
  /** Counts up among the answers to one question. Unlike a file's date, it survives a checkout. */
  serial: NUMBER,
});

export type Stored = z.output<typeof CONTENT>;

/** It names files in users' folders, so it may not change. */
export function keyOf({ call, target, prompt, threshold, limit }: Question): string {
  return digestOf([call, target, prompt.system, prompt.user, prompt.answer, prompt.question, threshold, limit]);
}

/** Carried clicks are filed by their target alone, since the model's first answer for it replaces them all. */
export function carriedKeyOf(target: string): string {
  return digestOf(['carried', target]);
}

/** Digests are cut short in names, because Windows limits the length of a path. */
export function shortDigest(digest: string): string {
  return digest.slice(0, 16);
}

export function nameFor(question: Question, pictureDigest: string): string {
  return `${keyOf(question)}-${shortDigest(pictureDigest)}.json`;
}

export function nameOf({ question, picture, answer }: Stored): string {
  if (picture) return nameFor(question, picture.digest);
  return `${carriedKeyOf(question.target)}-${digestOf([question.prompt, answer])}.json`;
}

/** Leaves out what is not stored, such as the passes and steps of a point. */
export function storedOf(content: Omit<Stored, 'answer'> & { answer: Answers[Kind] | Stored['answer'] }): Stored {
  return CONTENT.parse(content);
}

export function answerOf<K extends Kind>({ answer }: Stored): Answers[K] {
  const replayed = (place: z.output<typeof PLACE>): Found => ({ ...place, replayed: true, passes: [], steps: [] });
  if (answer === null) return answer as Answers[K];
  if (Array.isArray(answer)) return answer.map(replayed) as Answers[K];
  return ('yes' in answer ? { ...answer, replayed: true } : replayed(answer)) as Answers[K];
}

export function serialize(stored: Stored): string {
  const file = { format: 'vpsg-replay-answer', version: 1, ...stored, checksum: digestOf(stored) };
  return `${JSON.stringify(file, null, 2)}\n`;
}

export function parse(bytes: Uint8Array, name: string): Stored {
  const file = parseJson(textOf(bytes, 'it'), 'it');
  check('file', HEADER, file);
  const stored = check('file', CONTENT, file);
  // Without these, one changed digit or a renamed file would be a wrong click.
  if (Reflect.get(file as object, 'checksum') !== digestOf(stored))
    throw new RangeError('it does not match its checksum');
  if (name !== nameOf(stored)) throw new RangeError(`its name should be ${nameOf(stored)}`);
  return stored;
}
