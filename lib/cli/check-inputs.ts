// The files that `vpsg check` was given. Its report may neither overwrite them nor name them.
import { accessSync, closeSync, constants, existsSync, openSync, readSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { outOfRange } from '../base/errors.js';
import { catalogueName } from '../models/catalogue.js';
import { check } from '../options/check.js';
import { PATH } from '../options/kinds.js';
import type { Given } from './flags.js';
import { checkOutput } from './outputs.js';
import type { PrivateTexts } from './redaction.js';

const FILE_FLAGS = ['model', 'projector', 'profile'] as const;

/** A value that is no path is refused later, with the other options. */
function pathOf(value: string): string {
  try {
    return check('path', PATH, value);
  } catch {
    return resolve(value);
  }
}

function isGguf(file: string): boolean {
  // Reading a pipe or a terminal would wait for ever.
  if (!statSync(file).isFile()) return false;
  const start = Buffer.alloc(4);
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return start.toString() === 'GGUF';
}

export function checkReportFile(file: string, flags: Given): void {
  const inputs = FILE_FLAGS.flatMap((flag) => (flags[flag] ? [pathOf(String(flags[flag]))] : []));
  // An input that cannot be reached is an error of the check's, and so belongs in the report.
  checkOutput('--report', file, inputs.filter(existsSync));
  const exists = existsSync(file);
  try {
    accessSync(exists ? file : dirname(file), constants.W_OK);
  } catch {
    throw outOfRange('--report', 'a file that can be written', file);
  }
  // The files of a model that was given by its name are among no flag's paths.
  if (exists && isGguf(file)) throw outOfRange('--report', 'another file than a model, which it would overwrite', file);
}

/** The ways in which a message may spell the files, or the repository. */
export function privateInputs(flags: Given): PrivateTexts {
  const texts: PrivateTexts = new Map();
  for (const flag of FILE_FLAGS) {
    const value = String(flags[flag] ?? '').trim();
    if (value === '' || catalogueName(value)) continue;
    const repository = /^hf:([^:]*)/i.exec(value)?.[1];
    const path = pathOf(value);
    const spellings = repository ? [repository, ...repository.split('/')] : [path, basename(path)];
    for (const text of [value, ...spellings]) texts.set(text, `<${flag}>`);
  }
  return texts;
}
