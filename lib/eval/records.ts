// Files of JSON records: one array, one record, or a record a line.
import { parseJson, parseJsonLine, textOf } from '../base/files.js';

/** Going by how the text starts. */
export const isOneValue = (text: string): boolean => /^(\[|\{\s*\n)/.test(text);

export function recordsIn(bytes: Uint8Array, file: string): unknown[] {
  const text = textOf(bytes, file);
  if (isOneValue(text.trimStart())) return [parseJson(text, file)].flat();
  // The BOM that `cat` leaves between files counts as white space, here and in parseJsonLine.
  return text
    .split('\n')
    .flatMap((line, i) => (line.trim() ? [parseJsonLine(line.trimEnd(), `Record ${i + 1} of ${file}`)] : []));
}
