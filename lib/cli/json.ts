// What `--json` prints.
import { type Command, CommanderError } from 'commander';
import { VpsgError } from '../base/errors.js';

/** JSON.stringify leaves DEL and the C1 controls as they are, and a terminal would obey them. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

/** Read from the words, since commander may have stopped at a bad flag before it came to `--json`. */
export function asksForJson(command: Command, [name, ...args]: string[]): boolean {
  if (name?.toLowerCase() !== command.name()) return false;
  const options = [command, ...command.commands].flatMap((each) => each.options);
  for (let i = 0; i < args.length && args[i] !== '--'; i++) {
    if (args[i] === '--json') return true;
    if (options.some(({ long, required }) => required && long === args[i])) i++;
  }
  return false;
}

/** The codes of misuse and of the unforeseen are those of `vpsg serve`. */
export function errorJson(error: Error, message: string): string {
  const isMisuse = [TypeError, RangeError, CommanderError].some((kind) => error instanceof kind);
  const code = error instanceof VpsgError ? error.code : isMisuse ? 'INVALID_REQUEST' : 'INTERNAL';
  // The fields are named one by one, so that `frame`, which is the user's screen, never reaches a log.
  const details = error instanceof VpsgError ? { state: error.state, changed: error.changed } : {};
  return jsonText({ error: { code, message, ...details } });
}
