// Reads a replay file of version 1. Its patches of the screen cannot tell one dialog from another, so they are never
// unpacked, and its clicks are carried into the folder only as a record.
import { z } from 'zod';
import { VpsgError } from '../../base/errors.js';
import { parseJson, readLimited, textOf } from '../../base/files.js';
import { inSlices } from '../../base/slices.js';
import { check } from '../../options/check.js';
import { DETAILS, nameOf, POINT, PROMPT, type Stored, storedOf } from './answer.js';

/** vpsg wrote at most 64, to which a formatter or a merge may have added. */
const MAX_MIB = 256;
const FIRST_LINE = '{"format":"vpsg-replay","version":1,"entries":[';
const LAST_LINE = ']}';

const FILE = z.object(
  {
    format: z.literal('vpsg-replay', "'vpsg-replay'"),
    version: z.literal(1, '1, the only version of replay files'),
    entries: z.array(z.unknown(), 'an array'),
  },
  'an object',
);
const ENTRY = z.object({ target: z.string('a string'), prompt: PROMPT, point: POINT, ...DETAILS }, 'an object');

/** vpsg wrote an entry to a line. Deleting or merging lines leaves a comma too many or too few, which does not matter here. */
async function entriesIn(text: string): Promise<unknown[]> {
  const lines = text.split('\n').map((line) => line.trim());
  const conflict = lines.findIndex((line) => line.startsWith('<<<<<<<'));
  if (conflict >= 0) {
    throw new TypeError(
      `line ${conflict + 1} begins a merge conflict. Keep the lines of both sides, and delete the markers`,
    );
  }
  if (lines[0] !== FIRST_LINE || lines.at(-1) !== LAST_LINE) return check('file', FILE, parseJson(text, 'it')).entries;
  const entries: unknown[] = [];
  await inSlices(lines.length - 2, (i) => {
    const line = (lines[i + 1] as string).replace(/,$/, '');
    if (line !== '') entries.push(parseJson(line, `the entry on line ${i + 2}`));
  });
  return entries;
}

function carried(entry: unknown): Stored {
  const { target, prompt, point, ...details } = check('entry', ENTRY, entry);
  const call = details.presence === undefined ? 'locate' : 'find';
  return storedOf({ question: { call, target, prompt }, picture: null, answer: { ...point, ...details }, serial: 0 });
}

/** Gives each click as an answer with no picture. */
export async function readOldFile(file: string): Promise<Stored[]> {
  try {
    const text = textOf(await readLimited(file, MAX_MIB), 'it');
    return text === '' ? [] : (await entriesIn(text)).map(carried);
  } catch (cause) {
    if (cause instanceof VpsgError) throw cause;
    const reason = (cause as Error).message.replace(/\.$/, '');
    throw new VpsgError('FILE_INVALID', `${file} cannot be used as a replay file: ${reason}. It was left as it is.`, {
      cause,
    });
  }
}

/** Gives the clicks that `answers` neither holds already, nor has replaced with the model's answer for their target. */
export function notYetCarried(clicks: Stored[], answers: Stored[]): Stored[] {
  const held = new Set(answers.map(nameOf));
  const confirmed = new Set(answers.filter(replacesCarried).map(({ question }) => question.target));
  const byName = new Map(clicks.map((click) => [nameOf(click), click]));
  return [...byName]
    .filter(([name, { question }]) => !held.has(name) && !confirmed.has(question.target))
    .map(([, click]) => click);
}

/** A yes or a no is no answer to where something is. */
export function replacesCarried({ question, picture }: Stored): boolean {
  return picture !== null && question.call !== 'ask';
}
