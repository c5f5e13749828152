// The option `replay`: an answer is given again only for the same question on the same picture.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { areaOf, type Rectangle } from '../../base/geometry.js';
import { groupBy } from '../../base/group-by.js';
import type { Frame } from '../../image/frame.js';
import { pngOf } from '../../image/png.js';
import type { CallSettings } from '../../options/locate.js';
import { changesBetween } from '../compare.js';
import {
  type Answers,
  answerOf,
  carriedKeyOf,
  type Kind,
  keyOf,
  nameFor,
  nameOf,
  type Question,
  type Stored,
  storedOf,
} from './answer.js';
import { digestIn, Folder } from './folder.js';
import { storedFrame } from './frames.js';
import { notYetCarried, readOldFile, replacesCarried } from './old-file.js';

/** For one question, since a flow may click "Next" on many screens. The oldest goes first. */
const MAX_ANSWERS = 32;

/** Why the folder has no answer. */
export interface Miss {
  folder: string;
  question: Question;
  /** Its answers to this question on other pictures. */
  recorded: Stored[];
  /** Where the nearest of those pictures differs, if any was stored and has this size. */
  changed: Rectangle[] | undefined;
  /** Whether a replay file of an earlier release has a click on this target. */
  isCarried: boolean;
}

export type Recalled<K extends Kind> = { answer: Answers[K]; miss?: undefined } | { miss: Miss };

export interface Recording {
  question: Question;
  answer: Answers[Kind];
  byWait?: boolean;
  /** What the search warned of. It is said again with each replay. */
  warnings?: string[];
}

function byKey(names: string[]): Map<string, string[]> {
  return groupBy(names, (name) => name.slice(0, name.indexOf('-')));
}

function newestFirst(answers: Stored[]): Stored[] {
  return answers.toSorted((a, b) => b.serial - a.serial);
}

function changedArea(changes: Rectangle[]): number {
  return changes.reduce((sum, box) => sum + areaOf(box), 0);
}

/** One call's use of a folder. */
export class Replay {
  /** These two are read at the first miss, so that a hit costs one file however many there are. */
  #names: Map<string, string[]> | undefined;
  readonly #carriedTargets = new Set<string>();
  /** Where each stored picture differs from the picture that was last asked about. */
  #compared = { digest: '', changes: new Map<string, Rectangle[] | undefined>() };

  private constructor(
    private readonly folder: Folder,
    private readonly settings: CallSettings,
    private readonly signal: AbortSignal,
    private readonly warn: (message: string) => void,
  ) {}

  /** Gives undefined for a call that names no folder. */
  static async of(
    settings: CallSettings,
    signal: AbortSignal,
    warn: (message: string) => void,
  ): Promise<Replay | undefined> {
    return settings.replay === undefined
      ? undefined
      : new Replay(await Folder.at(settings.replay), settings, signal, warn);
  }

  /** An answer is passed over unless it `holds` for the caller. */
  async recall<K extends Kind>(
    question: Question<K>,
    frame: Frame,
    holds = (_: Stored): boolean => true,
  ): Promise<Recalled<K>> {
    const { folder, warn } = this;
    const isUsable = (stored: Stored): boolean => holds(stored) && this.#isClickable(stored, frame);
    const digest = await frame.digest();
    const exact = await folder.read(nameFor(question, digest));
    if (exact?.picture?.digest === digest && isUsable(exact)) {
      // The answer may have been recorded before `replayFrames` was set.
      if (this.settings.replayFrames) await this.#writing(() => this.#keepFrame(frame));
      return this.#hit(exact);
    }

    const names = await this.#listing();
    const recorded = newestFirst(await folder.readEach(names.get(keyOf(question)) ?? [], warn));
    let nearest: Rectangle[] | undefined;
    for (const stored of recorded.filter(isUsable)) {
      const changes = await this.#changesSince(stored, frame);
      if (changes?.length === 0) return this.#hit(stored);
      if (changes && (!nearest || changedArea(changes) < changedArea(nearest))) nearest = changes;
    }
    const isCarried = this.#carriedTargets.has(question.target) || names.has(carriedKeyOf(question.target));
    return { miss: { folder: folder.path, question, recorded, changed: nearest, isCarried } };
  }

  record(frame: Frame, recordings: Recording[]): Promise<void> {
    const { folder } = this;
    return this.#writing(async () => {
      const picture = { width: frame.whole.width, height: frame.whole.height, digest: await frame.digest() };
      const names = byKey(await folder.answerNames());
      const dropped: string[] = [];
      for (const recording of recordings) {
        const earlier = await folder.readEach(names.get(keyOf(recording.question)) ?? [], this.warn);
        const others = newestFirst(earlier.filter((each) => each.picture?.digest !== picture.digest));
        const stored = storedOf({ ...recording, picture, serial: (others[0]?.serial ?? 0) + 1 });
        await folder.writeAnswer(stored);
        dropped.push(...others.slice(MAX_ANSWERS - 1).map(nameOf));
        if (replacesCarried(stored)) dropped.push(...(names.get(carriedKeyOf(stored.question.target)) ?? []));
      }
      if (this.settings.replayFrames) await this.#keepFrame(frame);
      await this.#remove(dropped);
    });
  }

  /** Removes answers, the frames that were only theirs, and what killed writers have left. */
  async #remove(names: string[]): Promise<void> {
    const { folder } = this;
    for (const name of names) await rm(folder.answerPath(name), { force: true });
    const theirs = new Set(names.map((name) => folder.framePath(digestIn(name))));
    const unused = names.length > 0 ? await folder.framesUnusedBy(await folder.answerNames()) : [];
    const files = [...unused.filter((file) => theirs.has(file)), ...(await folder.abandonedDrafts())];
    for (const file of files) await rm(file, { force: true });
  }

  #hit<K extends Kind>(stored: Stored): Recalled<K> {
    for (const warning of stored.warnings ?? []) this.warn(warning);
    return { answer: answerOf<K>(stored) };
  }

  /** A page may have the very grey with which `ignore` paints. */
  #isClickable({ answer }: Stored, frame: Frame): boolean {
    return [answer].flat().every((each) => each === null || 'yes' in each || !frame.isIgnored(each));
  }

  async #listing(): Promise<Map<string, string[]>> {
    if (this.#names) return this.#names;
    const { folder } = this;
    const names = await folder.answerNames();
    if (folder.oldFile !== undefined) {
      const clicks = notYetCarried(await readOldFile(folder.oldFile), await folder.readEach(names, this.warn));
      for (const { question } of clicks) this.#carriedTargets.add(question.target);
      await this.#writing(async () => {
        for (const click of clicks) await folder.writeAnswer(click);
      });
    }
    this.#names = byKey(names);
    return this.#names;
  }

  /** Gives undefined if the two cannot be compared. */
  async #changesSince({ picture }: Stored, frame: Frame): Promise<Rectangle[] | undefined> {
    this.signal.throwIfAborted();
    if (picture?.width !== frame.whole.width || picture.height !== frame.whole.height) return undefined;
    const digest = await frame.digest();
    if (this.#compared.digest !== digest) this.#compared = { digest, changes: new Map() };
    const { changes } = this.#compared;
    if (!changes.has(picture.digest)) {
      const stored = await storedFrame(this.folder, picture).catch((error: Error) => this.warn(error.message));
      changes.set(picture.digest, stored ? await changesBetween(stored, frame) : undefined);
    }
    return changes.get(picture.digest);
  }

  async #keepFrame(frame: Frame): Promise<void> {
    const digest = await frame.digest();
    if (!existsSync(this.folder.framePath(digest))) await this.folder.writeFrame(digest, await pngOf(frame.pixels));
  }

  /** A folder that cannot be written must not cost the answer. */
  async #writing(write: () => Promise<void>): Promise<void> {
    if (this.settings.replayMode !== 'update') return;
    await write().catch((error: Error) => {
      const advice = "Where that is meant, set replayMode to 'read'.";
      this.warn(
        `${this.folder.path} could not be written, so the next run may need the model: ${error.message}. ${advice}`,
      );
    });
  }
}
