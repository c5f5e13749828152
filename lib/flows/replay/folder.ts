// The files of a replay folder. Each is written by a rename, so no lock is needed and a reader sees all of it or none.
import { randomUUID } from 'node:crypto';
import { chmod, mkdir, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { VpsgError } from '../../base/errors.js';
import { readLimited } from '../../base/files.js';
import { nameOf, parse, type Stored, serialize, shortDigest } from './answer.js';

/** A thousand points of `findAll` take about 0.4. */
const MAX_ANSWER_MIB = 4;
const ANSWER_NAME = /^[\da-f]{16}-([\da-f]{16})\.json$/;
const FRAME_NAME = /^([\da-f]{16})\.png$/;
/** A draft is named after the answer or the frame that it is to become, and the process that writes it. */
const DRAFT_NAME = /^(?:[\da-f]{16}-[\da-f]{16}\.json|[\da-f]{16}\.png)\.(?:(\d+)\.)?[\da-f-]{36}\.tmp$/;

/** Gives the short digest of the picture that an answer's file is named after. */
export function digestIn(answerName: string): string {
  return ANSWER_NAME.exec(answerName)?.[1] ?? '';
}

function isMissing(error: unknown): boolean {
  const { code } = (error instanceof VpsgError ? (error.cause ?? {}) : error) as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).sort();
  } catch (cause) {
    if (isMissing(cause)) return [];
    throw new VpsgError('FILE_INVALID', `${folder} cannot be read (${(cause as NodeJS.ErrnoException).code}).`, {
      cause,
    });
  }
}

/** Those who may read a file may enter a folder that is made beside it. */
function folderModeFor(fileMode: number): number {
  const readers = fileMode & 0o044;
  return 0o700 | (fileMode & 0o066) | (readers >> 2);
}

export class Folder {
  private constructor(
    readonly path: string,
    /** The replay file of an earlier release that was named in place of this folder, if it exists. */
    readonly oldFile: string | undefined,
    private readonly mode: number,
  ) {}

  /** A path that ends in .json or names a file stands for the folder NAME.replay beside it. */
  static async at(replay: string): Promise<Folder> {
    const stats = await stat(replay).catch(() => undefined);
    const beside = `${replay.replace(/\.json$/i, '')}.replay`;
    if (stats && !stats.isDirectory()) return new Folder(beside, replay, folderModeFor(stats.mode));
    return new Folder(/\.json$/i.test(replay) ? beside : replay, undefined, 0o777);
  }

  answerPath(name: string): string {
    return join(this.path, 'answers', name);
  }

  framePath(digest: string): string {
    return join(this.path, 'frames', `${shortDigest(digest)}.png`);
  }

  async answerNames(): Promise<string[]> {
    return (await namesIn(join(this.path, 'answers'))).filter((name) => ANSWER_NAME.test(name));
  }

  /** Gives undefined if there is no such file. */
  async read(name: string): Promise<Stored | undefined> {
    const file = this.answerPath(name);
    try {
      return parse(await readLimited(file, MAX_ANSWER_MIB), name);
    } catch (cause) {
      if (isMissing(cause)) return undefined;
      const reason = (cause as Error).message.replace(/\.$/, '');
      const message = `${file} cannot be used as an answer: ${reason}. Restore it, or delete it to have the model asked.`;
      throw new VpsgError('FILE_INVALID', message, { cause });
    }
  }

  /** Reports each damaged file and passes over it, since each holds only one answer. */
  async readEach(names: readonly string[], report: (message: string, file: string) => void): Promise<Stored[]> {
    const answers: Stored[] = [];
    for (const name of names) {
      const stored = await this.read(name).catch((error: Error) => report(error.message, this.answerPath(name)));
      if (stored) answers.push(stored);
    }
    return answers;
  }

  writeAnswer(stored: Stored): Promise<void> {
    return this.#write(this.answerPath(nameOf(stored)), serialize(stored));
  }

  writeFrame(digest: string, png: Uint8Array): Promise<void> {
    return this.#write(this.framePath(digest), png);
  }

  /** Gives the paths of the frames that none of the answers in `names` is for. */
  async framesUnusedBy(names: readonly string[]): Promise<string[]> {
    const used = new Set(names.map(digestIn));
    const frames = (await namesIn(join(this.path, 'frames'))).filter((name) => FRAME_NAME.test(name));
    return frames
      .filter((name) => !used.has(FRAME_NAME.exec(name)?.[1] ?? name))
      .map((name) => join(this.path, 'frames', name));
  }

  /** Gives the paths of what writers that were killed have left behind. */
  async abandonedDrafts(): Promise<string[]> {
    const drafts: string[] = [];
    for (const folder of [join(this.path, 'answers'), join(this.path, 'frames')]) {
      for (const name of await namesIn(folder)) {
        const match = DRAFT_NAME.exec(name);
        if (match && !isRunning(Number(match[1]))) drafts.push(join(folder, name));
      }
    }
    if (this.oldFile === undefined) return drafts;
    const beside = dirname(this.oldFile);
    const prefix = `${basename(this.oldFile)}.`;
    const isOldDraft = (name: string): boolean =>
      name.startsWith(prefix) && /^[\da-f-]{36}\.tmp$/.test(name.slice(prefix.length));
    return [...drafts, ...(await namesIn(beside)).filter(isOldDraft).map((name) => join(beside, name))];
  }

  async #write(file: string, data: string | Uint8Array): Promise<void> {
    // A rename would replace even a file that its owner has made read-only, and would reset its mode.
    const mode = (await stat(file).catch(() => undefined))?.mode;
    if (mode !== undefined && (mode & 0o200) === 0) throw new Error(`${file} is read-only`);
    await mkdir(dirname(file), { recursive: true, mode: this.mode });
    const draft = `${file}.${process.pid}.${randomUUID()}.tmp`;
    try {
      await writeFile(draft, data, { flush: true, mode });
      if (mode !== undefined) await chmod(draft, mode);
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  }
}
