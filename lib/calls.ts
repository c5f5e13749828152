// Carries out a locator's calls: each is queued, cropped and painted, and answered by the replay folder or the model.
import { Deadline, EXPIRED } from './base/deadline.js';
import { VpsgError, wrongType } from './base/errors.js';
import { onceEach } from './base/once.js';
import { Stopwatch, type Timings } from './base/stopwatch.js';
import type { LazyRuntime } from './engine/lazy-runtime.js';
import type { Sighting } from './flows/finder.js';
import type { Answers, Kind, Question } from './flows/replay/answer.js';
import { type Miss, Replay } from './flows/replay/replay.js';
import { Wait, type WaitRequest } from './flows/wait.js';
import { frameOf, type PlacedFrame } from './image/frame.js';
import { type Taken, takeImage } from './image/input.js';
import type { Screenshot, Units } from './image/units.js';
import { warningsAbout } from './image/warnings.js';
import { type CallProgress, type CallSettings, withGuidance } from './options/locate.js';
import { Queue } from './queue.js';
import { callTimeout, locationOf, modelNeeded, replayMiss, waitFailure } from './results.js';
import { type Call, runCall } from './search/call.js';
import { prepare } from './search/locate.js';
import type { Location } from './search/location.js';

/** Each holds a frame, and few targets are so small. */
const MAX_SMALL_TARGETS = 8;

/** A call whose turn has come. */
interface Turn {
  settings: CallSettings;
  signal: AbortSignal;
  placed: PlacedFrame;
  stopwatch: Stopwatch;
  warn(message: string): void;
}

export interface Answered<K extends Kind> {
  /** One for each question. */
  answers: Answers[K][];
  units: Units;
  timings: Timings;
}

/** Gives an answer for each target. */
type Search<K extends Kind> = (call: Call, targets: string[]) => Promise<Answers[K][]>;

export class Calls {
  readonly #queue = new Queue(() => this.#restLater());
  readonly #closing = new AbortController();
  /** Where `waitFor` last saw each target that showed only in a crop, so that `waitUntilGone` looks there too. */
  readonly #smallTargets = new Map<string, Sighting>();
  #closed: Promise<void> | undefined;
  #idling: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly model: LazyRuntime) {
    this.#restLater();
  }

  checkOpen(): void {
    if (this.#closed) throw new VpsgError('CLOSED', 'This locator is closed. Open another with Locator.open().');
  }

  /** The questions differ only in their targets. */
  answer<K extends Kind>(
    take: Taken,
    settings: CallSettings,
    questions: Question<K>[],
    search: Search<K>,
  ): Promise<Answered<K>> {
    return this.#inTurn(take, settings, async (turn) => {
      const { placed, stopwatch } = turn;
      const replay = await Replay.of(settings, turn.signal, turn.warn);
      const byTarget = new Map(questions.map((question) => [question.target, question]));
      const answers = new Map<string, Answers[K]>();
      const open: string[] = [];
      let miss: Miss | undefined;
      // They are sorted, because on some devices a value depends a little on its place in the batch.
      for (const target of [...byTarget.keys()].sort()) {
        const recalled = await replay?.recall(byTarget.get(target) as Question<K>, placed.frame);
        if (recalled && !recalled.miss) answers.set(target, recalled.answer);
        else open.push(target);
        miss ??= recalled?.miss;
        if (miss && settings.replayMode === 'only') throw replayMiss(miss, placed);
      }
      stopwatch.lap('input');

      if (open.length > 0) {
        const warnings = new Set<string>();
        const warn = (message: string): void => {
          warnings.add(message);
          turn.warn(message);
        };
        const fresh = await this.#withModel(turn, miss, (call) => search({ ...call, warn }, open));
        const recordings = open.map((target, i) => ({
          question: byTarget.get(target) as Question<K>,
          answer: fresh[i] as Answers[K],
          ...(warnings.size > 0 && { warnings: [...warnings] }),
        }));
        for (const { question, answer } of recordings) answers.set(question.target, answer);
        await replay?.record(placed.frame, recordings);
      }
      const inOrder = questions.map(({ target }) => answers.get(target) as Answers[K]);
      return { answers: inOrder, units: placed.units, timings: stopwatch.timings };
    });
  }

  prepare(take: Taken, settings: CallSettings): Promise<void> {
    return this.#inTurn(take, settings, async (turn) => {
      // The call that follows will not use the model either.
      if (settings.replayMode !== 'only') await this.#withModel(turn, undefined, prepare);
    });
  }

  /** Gives null once the target has gone. */
  async wait(
    until: WaitRequest['until'],
    capture: () => unknown,
    target: string,
    settings: CallSettings,
  ): Promise<Location | null> {
    const deadline = new Deadline(settings.timeout, [this.#closing.signal, settings.signal]);
    const warn = onceEach(this.model.settings.onWarning);
    let stopwatch = new Stopwatch();
    // A page that loads or scrolls is blank for a moment, so only the last capture is warned of.
    let warnings: string[] = [];
    // The locator is free for other calls between a wait's looks.
    const withModel: WaitRequest['withModel'] = (placed, work) =>
      this.#queue.run((signal) => {
        stopwatch = new Stopwatch();
        return this.#withModel({ settings, signal, placed, stopwatch, warn }, undefined, work);
      }, deadline.signal);
    try {
      const request: WaitRequest = {
        until,
        target,
        settings,
        deadline,
        replay: await Replay.of(settings, deadline.signal, warn),
        earlier: until === 'absent' ? this.#smallTargets.get(target) : undefined,
        capture: async () => {
          const image = await capture();
          if (image === undefined || image === null) throw wrongType("capture's result", 'an image', image);
          const screenshot = await takeImage(image)();
          warnings = this.#warningsAbout(screenshot);
          return frameOf(screenshot, settings);
        },
        withModel: this.model.settings.model === undefined || settings.replayMode === 'only' ? undefined : withModel,
      };
      const outcome = await new Wait(request).outcome();
      for (const warning of warnings) warn(warning);
      const { state, found, last } = outcome;
      if (state !== until || !last) throw waitFailure(outcome, request);
      this.#remember(target, { frame: last.frame, found });
      return found && locationOf(found, last.units, found.replayed ? stopwatch.lap('input') : stopwatch.timings);
    } finally {
      deadline.clear();
    }
  }

  close(): Promise<void> {
    if (!this.#closed) {
      const reason = new VpsgError('CLOSED', 'The locator was closed before this call finished.');
      clearTimeout(this.#idling);
      this.#smallTargets.clear();
      this.#closing.abort(reason);
      this.#queue.abortAll(reason);
      this.#closed = this.#queue.run(async () => this.model.opened?.close());
    }
    return this.#closed;
  }

  async #inTurn<T>(take: Taken, settings: CallSettings, work: (turn: Turn) => Promise<T>): Promise<T> {
    const deadline = new Deadline(settings.timeout, [settings.signal]);
    const warn = onceEach(this.model.settings.onWarning);
    let placed: PlacedFrame | undefined;
    const start = async (signal: AbortSignal): Promise<T> => {
      const stopwatch = new Stopwatch();
      const screenshot = await take();
      for (const warning of this.#warningsAbout(screenshot)) warn(warning);
      placed = await frameOf(screenshot, settings);
      signal.throwIfAborted();
      return work({ settings, signal, placed, stopwatch, warn });
    };
    try {
      return await this.#queue.run(start, deadline.signal, take.bytes);
    } catch (error) {
      throw error === EXPIRED ? callTimeout(settings.timeout, placed) : error;
    } finally {
      deadline.clear();
    }
  }

  /** Telling whether an image is blank may read all of it, which is wasted if nobody listens. */
  #warningsAbout(screenshot: Screenshot): string[] {
    return this.model.settings.onWarning ? warningsAbout(screenshot) : [];
  }

  /** `miss` tells why the replay folder did not answer. */
  async #withModel<T>(turn: Turn, miss: Miss | undefined, work: (call: Call) => Promise<T>): Promise<T> {
    const { settings, signal, placed, stopwatch } = turn;
    if (this.model.settings.model === undefined) throw modelNeeded(placed, miss);
    stopwatch.lap('input');
    const runtime = await this.model.runtime(signal);
    stopwatch.skip();
    const onProgress = (progress: CallProgress): void =>
      settings.onProgress?.({ ...progress, window: placed.units.rectangleOf(progress.window) });
    const own = { ...withGuidance(settings, runtime.profile.guidance), signal, onProgress };
    return runCall(runtime, placed.frame, own, work, stopwatch);
  }

  #remember(target: string, sighting: Sighting): void {
    const known = this.#smallTargets;
    known.delete(target);
    if (sighting.found?.inCrop) known.set(target, sighting);
    const [oldest] = known.keys();
    if (known.size > MAX_SMALL_TARGETS) known.delete(oldest as string);
  }

  #restLater(): void {
    const { opened: runtime, settings } = this.model;
    clearTimeout(this.#idling);
    if (settings.idle === Infinity || this.#closed || !runtime?.isLoaded) return;
    const rest = (): void => {
      // Nobody waits for it. Had it failed, the next call would say so or mend it.
      if (this.#queue.isEmpty) this.#queue.run(() => runtime.rest()).catch(() => {});
    };
    this.#idling = setTimeout(rest, settings.idle).unref();
  }
}
