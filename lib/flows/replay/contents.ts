// Reads a whole replay folder, for `vpsg replay`. It writes nothing, and so carries nothing over from an old file.
import { stat } from 'node:fs/promises';
import { VpsgError } from '../../base/errors.js';
import { nameOf, type Stored } from './answer.js';
import { Folder } from './folder.js';
import { storedFrame } from './frames.js';
import { notYetCarried, readOldFile } from './old-file.js';

/** A file that could not be read or removed. The message names it too. */
export interface Problem {
  file: string;
  message: string;
}

export interface Listed {
  /** For a click that has not been carried over yet, this is the replay file of an earlier release. */
  file: string;
  stored: Stored;
  hasFrame: boolean;
}

/** A call makes its folder when it first records. Here a missing folder is most likely a misspelt one. */
export async function existingFolder(replay: string): Promise<Folder> {
  const folder = await Folder.at(replay);
  if (folder.oldFile !== undefined) return folder;
  const stats = await stat(folder.path).catch((cause: NodeJS.ErrnoException) => {
    const name = folder.path === replay ? replay : `${replay} stands for ${folder.path}, which`;
    const reason = cause.code === 'ENOENT' ? 'does not exist' : `cannot be read (${cause.code})`;
    throw new VpsgError('FILE_INVALID', `${name} ${reason}. Name the folder that was given as replay.`, { cause });
  });
  if (!stats.isDirectory()) throw new VpsgError('FILE_INVALID', `${folder.path} is not a folder.`);
  return folder;
}

/** Gives undefined if `work` fails, and adds the reason to `problems`, so that one bad file does not hide the rest. */
async function attempt<T>(file: string, work: Promise<T>, problems: Problem[]): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    problems.push({ file, message: (error as Error).message });
    return undefined;
  }
}

export async function readAnswers(folder: Folder, problems: Problem[]): Promise<Stored[]> {
  return folder.readEach(await folder.answerNames(), (message, file) => {
    problems.push({ file, message });
  });
}

/** Gives undefined if no replay file of an earlier release was named, or if it cannot be read. */
export async function readOldClicks({ oldFile }: Folder, problems: Problem[]): Promise<Stored[] | undefined> {
  return oldFile === undefined ? undefined : attempt(oldFile, readOldFile(oldFile), problems);
}

/** The locale is fixed, so that a listing is the same on every machine. */
function byQuestion({ stored: a }: Listed, { stored: b }: Listed): number {
  const byTarget = a.question.target.localeCompare(b.question.target, 'en');
  return byTarget || a.question.call.localeCompare(b.question.call, 'en') || a.serial - b.serial;
}

/** Gives the answers by target, then by call, and then the oldest first. */
export async function listFolder(folder: Folder): Promise<{ answers: Listed[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const held = await readAnswers(folder, problems);
  const answers: Listed[] = [];
  const hasFrameByDigest = new Map<string, boolean>();
  for (const stored of held) {
    const { picture } = stored;
    // Each frame is decoded, because one that is damaged, or is a pointer of Git LFS, forgives nothing.
    if (picture && !hasFrameByDigest.has(picture.digest)) {
      const frame = await attempt(folder.framePath(picture.digest), storedFrame(folder, picture), problems);
      hasFrameByDigest.set(picture.digest, frame !== undefined);
    }
    const hasFrame = picture !== null && hasFrameByDigest.get(picture.digest) === true;
    answers.push({ file: folder.answerPath(nameOf(stored)), stored, hasFrame });
  }
  const clicks = (await readOldClicks(folder, problems)) ?? [];
  for (const stored of notYetCarried(clicks, held)) {
    answers.push({ file: folder.oldFile as string, stored, hasFrame: false });
  }
  return { answers: answers.sort(byQuestion), problems };
}
