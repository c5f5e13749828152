// What `vpsg replay list` prints for a person.
import { basename } from 'node:path';
import type { Point } from '../base/geometry.js';
import type { Table } from '../eval/table.js';
import type { Stored } from '../flows/replay/answer.js';
import type { Listed } from '../flows/replay/contents.js';
import { check } from '../options/check.js';
import { FIND_ALL } from '../options/locate.js';

/** One long answer of `findAll` would widen every row. */
const MAX_POINTS = 4;
const DEFAULTS = check('options', FIND_ALL, {});

/** A terminal would obey these, break the line at them, or reorder the text around them. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** They are spelt out and not dropped, so that two targets that differ only in them can be told apart. */
function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Names the options that make this another question than the plain call. */
function callText({ call, prompt, threshold, limit }: Stored['question']): string {
  const parts: string[] = [call];
  if (threshold !== undefined && threshold !== DEFAULTS.threshold) parts.push(`threshold ${threshold}`);
  if (limit !== undefined && limit !== DEFAULTS.limit) parts.push(`limit ${limit}`);
  if (Object.keys(prompt).length > 0) parts.push('own prompt');
  return parts.join(', ');
}

function pointText({ x, y }: Point): string {
  return `${Math.round(x)},${Math.round(y)}`;
}

function answerText(answer: Stored['answer']): string {
  if (answer === null) return 'not there';
  if ('yes' in answer) return answer.yes ? 'yes' : 'no';
  if (!Array.isArray(answer)) return pointText(answer);
  if (answer.length === 0) return 'not there';
  const points = answer.slice(0, MAX_POINTS).map(pointText).join(' ');
  return answer.length > MAX_POINTS ? `${points} and ${answer.length - MAX_POINTS} more` : points;
}

export function replayTable(folder: string, answers: Listed[]): Table {
  const rows = answers.map(({ file, stored: { question, picture, answer }, hasFrame }) => [
    basename(file),
    callText(question),
    picture ? `${picture.width}x${picture.height}` : 'unconfirmed',
    hasFrame ? 'yes' : 'no',
    answerText(answer),
    printable(question.target),
  ]);
  const notes = ["Points are in the picture's pixels, counted from the corner of the region if there was one."];
  if (answers.some(({ stored }) => stored.picture === null)) {
    notes.push("An unconfirmed click comes from an earlier release's replay file, and is never replayed.");
  }
  // The target comes last, since it may be of any length.
  const head = ['File', 'Call', 'Picture', 'Frame', 'Answer', 'Target'];
  return { title: `Answers in ${folder}`, labels: head.length, head, rows, note: notes.join('\n') };
}
