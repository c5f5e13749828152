// Removes from a replay folder what is no longer wanted. The folder is the user's word, so a file must prove to be vpsg's.
import { lstat, unlink } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { readLimited } from '../../base/files.js';
import { decode } from '../../image/decode.js';
import { Frame } from '../../image/frame.js';
import { nameOf } from './answer.js';
import { type Problem, readAnswers, readOldClicks } from './contents.js';
import type { Folder } from './folder.js';

export interface PruneOptions {
  /** The answers to this target go too, whatever the call. For `ask` it is the question. */
  target: string | undefined;
  dryRun: boolean;
}

export interface Pruned {
  /** In a dry run, these are the files that would be removed. */
  removed: { kind: 'answer' | 'frame' | 'draft'; file: string }[];
  /** These tell of what was left on purpose. */
  warnings: string[];
  problems: Problem[];
}

/** Other programs name pictures by hashes too, but only vpsg's have the digest of their pixels for a name. */
async function isOwnFrame(folder: Folder, file: string): Promise<boolean> {
  try {
    const frame = new Frame(await decode(await readLimited(file)));
    return folder.framePath(await frame.digest()) === file;
  } catch {
    return false;
  }
}

/** `isOldFileValid` is false if the file that was named is not known to be a replay file. */
async function isOwnDraft({ oldFile }: Folder, file: string, isOldFileValid: boolean): Promise<boolean> {
  const stats = await lstat(file).catch(() => undefined);
  if (!stats?.isFile()) return false;
  const isBesideOldFile = oldFile !== undefined && dirname(file) === dirname(oldFile);
  return !isBesideOldFile || isOldFileValid;
}

export async function pruneFolder(folder: Folder, { target, dryRun }: PruneOptions): Promise<Pruned> {
  const pruned: Pruned = { removed: [], warnings: [], problems: [] };
  const { removed, warnings, problems } = pruned;
  const remove = async (kind: Pruned['removed'][number]['kind'], file: string): Promise<void> => {
    try {
      if (!dryRun) await unlink(file);
      removed.push({ kind, file });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      // A program that is recording may have removed it first.
      if (code !== 'ENOENT') problems.push({ file, message: `${file} could not be removed (${code}).` });
    }
  };

  const oldClicks = await readOldClicks(folder, problems);
  if (target !== undefined) {
    const answers = (await readAnswers(folder, problems)).filter(({ question }) => question.target === target);
    for (const stored of answers) await remove('answer', folder.answerPath(nameOf(stored)));
    if (oldClicks?.some(({ question }) => question.target === target)) {
      warnings.push(`${folder.oldFile} is never written, so its click on that target stays until you delete its line.`);
    } else if (answers.length === 0) {
      warnings.push('No answer has that target. It must match exactly, in its letter case too.');
    }
  }

  // Names are used rather than contents, so an answer that is damaged keeps its frame for when it is restored.
  const gone = new Set(removed.map(({ file }) => basename(file)));
  const remaining = (await folder.answerNames()).filter((name) => !gone.has(name));
  for (const file of await folder.framesUnusedBy(remaining)) {
    if (await isOwnFrame(folder, file)) await remove('frame', file);
    else warnings.push(`${file} was left, since it is not the frame that its name stands for.`);
  }
  for (const file of await folder.abandonedDrafts()) {
    if (await isOwnDraft(folder, file, oldClicks !== undefined)) await remove('draft', file);
  }
  return pruned;
}
