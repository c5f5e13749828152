// Results on disk. Each line repeats the settings, so a file may have gigabytes, and is read a line at a time.
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { appendFile, realpath, truncate } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { VpsgError } from '../base/errors.js';
import { fileSize, parseJsonLine, readLimited, textOf } from '../base/files.js';
import { type Lock, tryLock } from '../hub/lock.js';
import { isOneValue, recordsIn } from './records.js';
import { type Result, resultOf } from './results.js';
import type { Run } from './run.js';
import type { RunSettings } from './settings.js';

const LINE_START = '{"version":';
const NEWLINE = 0x0a;
const LONGEST_LINE_MIB = 256;

/** Each with its newline, which only the last may lack. */
async function* linesOf(file: string, start = 0): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  for await (const chunk of createReadStream(file, { start, highWaterMark: 2 ** 20 }) as AsyncIterable<Buffer>) {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      yield Buffer.concat([...parts, chunk.subarray(from, end + 1)]);
      [parts, from] = [[], end + 1];
    }
    if (from < chunk.length) parts.push(chunk.subarray(from));
    if (parts.length > LONGEST_LINE_MIB) throw new RangeError(`${file} has a line of over ${LONGEST_LINE_MIB} MiB.`);
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}

/** A kill or a full disk can leave half of the last line, and a power cut can leave zeros. */
function isTorn(line: Buffer): boolean {
  if (line.at(-1) === NEWLINE) return false;
  const [text = ''] = line.toString().split('\0', 1);
  if (!text.startsWith(LINE_START) && !LINE_START.startsWith(text)) return false;
  try {
    JSON.parse(line.toString());
    return false;
  } catch {
    return true;
  }
}

async function startOf(file: string): Promise<string> {
  await fileSize(file, 'FILE_INVALID');
  return (await buffer(createReadStream(file, { end: 255 }))).toString().trimStart();
}

export async function holdsResults(file: string): Promise<boolean> {
  return /^\{"version":\d+,"key":"[0-9a-f]{16}-/.test(await startOf(file));
}

/** The settings of a file's first result, if it has one. */
export async function settingsIn(file: string): Promise<RunSettings | undefined> {
  if (!existsSync(file) || !(await holdsResults(file))) return undefined;
  for await (const line of linesOf(file)) {
    return isTorn(line) ? undefined : (recordsIn(line, file)[0] as Result).settings;
  }
  return undefined;
}

/** The system's own error for a full disk names no file. */
export function writing<T>(file: string, work: Promise<T>): Promise<T> {
  return work.catch((cause: Error) => {
    if (!('syscall' in cause)) throw cause;
    const advice =
      'Free some space, or name a file elsewhere. The results so far are kept, and the same command goes on.';
    throw new VpsgError('WRITE_FAILED', `${file} could not be written (${cause.message}). ${advice}`, { cause });
  });
}

export class ResultsFile {
  /** The whole lines that have been read. */
  #read = { lines: 0, bytes: 0 };
  /** What follows them. */
  #rest: 'nothing' | 'a torn line' | 'a line with no end' = 'nothing';
  #ending = '';

  constructor(
    private readonly path: string,
    private readonly run: Run,
  ) {}

  /** Reads what there is. A file of another run is refused, and not touched. */
  static async resume(path: string, run: Run): Promise<ResultsFile> {
    if (!existsSync(path)) await writing(path, appendFile(path, ''));
    const file = new ResultsFile(path, run);
    await file.read();
    if (!isOneValue(await startOf(path))) return file;
    throw new TypeError(`${path} is one JSON value, to which no line can be added. Use --merge, with another --out.`);
  }

  /** Adds the file's results to the run. */
  async read(): Promise<void> {
    const { path, run } = this;
    if (!isOneValue(await startOf(path))) return this.#readOn();
    for (const record of recordsIn(await readLimited(path), path)) run.add(resultOf(record, path), path);
  }

  /**
   * Adds those that are news to the run and to the file. What others have written meanwhile is read first, under a
   * lock: of two runs that start on one file, the second to write is refused.
   */
  append(results: Result[]): Promise<void> {
    return writing(this.path, this.#append(results));
  }

  async #append(results: Result[]): Promise<void> {
    const { path, run } = this;
    const lock = await this.#lock();
    try {
      await this.#readOn();
      const news = results.filter((result) => run.add(resultOf(result, path, run.settings), path));
      if (news.length === 0) return;
      if (this.#rest === 'a torn line') await truncate(path, this.#read.bytes);
      if (this.#rest === 'a line with no end') await appendFile(path, '\n');
      await pipeline(this.#linesFor(news), createWriteStream(path, { flags: 'a', highWaterMark: 2 ** 20 }));
    } finally {
      await lock.release();
    }
  }

  async #lock(): Promise<Lock> {
    // It may have been deleted since the last case.
    await appendFile(this.path, '');
    const folder = `${await realpath(this.path)}.vpsg-lock`;
    for (;;) {
      const lock = await tryLock(folder);
      if (lock) return lock;
      await sleep(20);
    }
  }

  *#linesFor(results: Result[]): Generator<string> {
    for (const { version, settings: _, ...rest } of results) {
      yield `${JSON.stringify({ version, ...rest }).slice(0, -1)}${this.#usualEnding()}\n`;
    }
  }

  /** How a line of this run ends. It is empty until the settings are known. */
  #usualEnding(): string {
    if (this.run.settings) this.#ending ||= `,"settings":${JSON.stringify(this.run.settings)}}`;
    return this.#ending;
  }

  async #readOn(): Promise<void> {
    if ((await fileSize(this.path, 'FILE_INVALID')) < this.#read.bytes) this.#read = { lines: 0, bytes: 0 };
    this.#rest = 'nothing';
    for await (const line of linesOf(this.path, this.#read.bytes)) {
      const { lines, bytes } = this.#read;
      if (line.at(-1) === NEWLINE) this.#read = { lines: lines + 1, bytes: bytes + line.length };
      else this.#rest = isTorn(line) ? 'a torn line' : 'a line with no end';
      const text = this.#rest === 'a torn line' ? '' : textOf(line, this.path);
      if (text) this.#take(text, `Line ${lines + 1} of ${this.path}`);
    }
  }

  #take(text: string, where: string): void {
    const [{ path, run }, ending] = [this, this.#usualEnding()];
    // The settings may be most of a line, and need be parsed only once.
    const record =
      ending && text.endsWith(ending)
        ? { ...(parseJsonLine(`${text.slice(0, -ending.length)}}`, where) as object), settings: run.settings }
        : parseJsonLine(text, where);
    run.add(resultOf(record, path, ending ? run.settings : undefined), path);
  }
}
