// Both waits are one loop: capture, compare with the frame that was last judged, find if that is due, and confirm.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { untilAborted } from '../base/abort.js';
import { type Deadline, EXPIRED } from '../base/deadline.js';
import type { Rectangle } from '../base/geometry.js';
import type { Frame, PlacedFrame } from '../image/frame.js';
import type { CallSettings } from '../options/locate.js';
import type { Call } from '../search/call.js';
import { mayShow } from '../search/crops.js';
import type { Found } from '../search/location.js';
import { isBlank } from './compare.js';
import { Confirmation, NONE_RESTLESS } from './confirmation.js';
import { type Finding, findAppearing, findLeaving, type Sighting } from './finder.js';
import { type Question, questionOf } from './replay/answer.js';
import type { Miss, Replay } from './replay/replay.js';
import { type Due, Schedule } from './schedule.js';

/** With no `timeout`. A look can take minutes on a CPU, so this counts from the end of the first. */
export const DEFAULT_TIMEOUT_MS = 30_000;
/** How long a frame must stand to count as settled, and how long a wait holds out for one that it knows. */
const SETTLE_MS = 3_000;
/** Once the default timeout has passed, a target that was seen still gets this many looks to be confirmed. */
const MAX_LATE_LOOKS = 4;

export interface WaitRequest {
  until: 'found' | 'absent';
  target: string;
  settings: CallSettings;
  deadline: Deadline;
  replay: Replay | undefined;
  /** Where an earlier wait saw the target, if it showed only in a crop. */
  earlier: Sighting | undefined;
  capture(): Promise<PlacedFrame>;
  /** Queues work for the model. The locator is free for other calls in between. */
  withModel<T>(placed: PlacedFrame, miss: Miss | undefined, work: (call: Call) => Promise<T>): Promise<T>;
}

/** How a wait ended. It has run out of time unless `state` is what it was waiting for. */
export interface Outcome {
  /** It is undefined if the last capture could not be judged. */
  state: 'found' | 'absent' | 'unstable' | undefined;
  found: Found | null;
  /** The last capture, if any came. */
  last: PlacedFrame | undefined;
  /** Whether a capture had yet to return when the time was up. */
  isCapturing: boolean;
  /** Where the last capture differs from the frame that was last judged. */
  changed: Rectangle[];
  /** Why the replay folder could not judge the last capture. */
  miss: Miss | undefined;
}

export class Wait {
  readonly #question: Question<'find'>;
  /** A short timeout leaves no room for the whole of SETTLE_MS. */
  readonly #settleMs: number;
  readonly #began = performance.now();
  #lateAt: number;
  #hasLooked = false;
  #isCapturing = false;
  #lateLooks = 0;
  #blankSince: number | undefined;
  #last: PlacedFrame | undefined;
  #miss: Miss | undefined;
  /** The frame that was last judged, unpainted. Until there is one, it is the first, from which changes count. */
  #sighting: Sighting | undefined;
  /** Whether it was the replay folder that judged it. */
  #isRecorded = false;
  /** Compares captures with that frame: to confirm a point that is waited for, or else to tell when to look again. */
  #watcher: Confirmation | Schedule | undefined;

  constructor(private readonly request: WaitRequest) {
    const { timeout } = request.settings;
    this.#question = questionOf('find', request.target, request.settings);
    this.#settleMs = Math.min(SETTLE_MS, (timeout || Infinity) / 4);
    this.#lateAt = timeout === undefined ? this.#began + DEFAULT_TIMEOUT_MS : timeout === 0 ? -Infinity : Infinity;
    this.#sighting = request.earlier;
  }

  async outcome(): Promise<Outcome> {
    const { replay, deadline } = this.request;
    const outcome = await untilAborted(this.#loop(), deadline.signal).catch((reason: unknown) => {
      if (reason !== EXPIRED) throw reason;
      return this.#timedOut();
    });
    const { found, last } = outcome;
    if (replay && last && !this.#isRecorded && (await this.#isAnswerFor(outcome, last.frame))) {
      await replay.record(last.frame, [{ question: this.#question, answer: found }]);
    }
    return outcome;
  }

  /** When the time is up, the last capture may not have been compared with anything. */
  async #isAnswerFor({ state }: Outcome, last: Frame): Promise<boolean> {
    if (state === this.request.until) return true;
    if (state === undefined || state === 'unstable') return false;
    return (await this.#sighting?.frame.digest()) === (await last.digest());
  }

  async #loop(): Promise<Outcome> {
    const { until, settings, deadline } = this.request;
    for (;;) {
      const isLate = performance.now() >= this.#lateAt;
      const before = this.#last;
      const placed = await this.#capture();
      const watcher = this.#watcher;

      if (watcher instanceof Confirmation) {
        const isConfirmed = await watcher.isConfirmedBy(placed.frame);
        if (isConfirmed && isInOnePlace(before, placed)) return this.#ended('found', watcher.found);
        if (watcher.isOverdue) {
          if (isLate && this.#lateLooks++ >= MAX_LATE_LOOKS) return this.#timedOut();
          await this.#judge(placed, 'whole');
        }
      } else if (until === 'absent' && (await this.#isBlank(placed))) {
        // A page that reloads is blank for a moment.
        if (performance.now() - (this.#blankSince as number) >= SETTLE_MS) return this.#ended('absent', null);
      } else {
        await this.#judge(placed, (await watcher?.dueOn(placed.frame, isLate)) ?? 'whole');
      }

      const isJudged = this.#watcher !== watcher;
      if (until === 'absent' && isJudged && !this.#sighting?.found) return this.#ended('absent', null);
      const isUndecided = this.#watcher instanceof Confirmation || this.#blankSince !== undefined;
      if ((isLate && !isUndecided) || this.#isHopeless) return this.#timedOut();
      // A new point is confirmed with no pause.
      if (isJudged && isUndecided) continue;
      await sleep(settings.interval, undefined, { signal: deadline.signal });
    }
  }

  async #capture(): Promise<PlacedFrame> {
    const { capture, settings, deadline } = this.request;
    deadline.signal.throwIfAborted();
    const hung = settings.timeout ? undefined : setTimeout(() => deadline.expire(), DEFAULT_TIMEOUT_MS);
    this.#isCapturing = true;
    try {
      this.#last = await untilAborted(capture(), deadline.signal);
      this.#isCapturing = false;
    } finally {
      clearTimeout(hung);
    }
    this.#sighting ??= { frame: this.#last.frame, found: null };
    return this.#last;
  }

  async #isBlank({ frame }: PlacedFrame): Promise<boolean> {
    this.#blankSince = (await isBlank(frame)) ? (this.#blankSince ?? performance.now()) : undefined;
    return this.#blankSince !== undefined;
  }

  /** Takes a new answer from the replay folder, or from the model if a look is due. */
  async #judge(placed: PlacedFrame, due: Due): Promise<void> {
    const { until, target, settings, replay, withModel } = this.request;
    const recalled = await replay?.recall(this.#question, placed.frame);
    this.#miss = recalled?.miss;
    if (recalled && !recalled.miss) {
      // A recorded "not there" may come from `find`, which knows nothing of a small target that has just appeared.
      const mayOverlook = until === 'found' && !recalled.answer && this.#hasLooked;
      if (!mayOverlook)
        return this.#take(placed, { frame: placed.frame, found: recalled.answer, forgiven: NONE_RESTLESS });
    }
    if (due === 'nowhere' || settings.replayMode === 'only' || this.#holdsOut) return;

    const earlier = this.#sighting as Sighting;
    const unconfirmed = this.#watcher instanceof Confirmation ? this.#watcher : undefined;
    let lookMs = 0;
    const finding = await withModel(placed, this.#miss, async (call) => {
      if (due !== 'whole' && !(await mayShow(call, target, due))) return undefined;
      const began = performance.now();
      const made = await (until === 'found'
        ? findAppearing(call, target, earlier, unconfirmed)
        : findLeaving(call, target, earlier));
      lookMs = performance.now() - began;
      return made;
    });
    if (!this.#hasLooked && settings.timeout === undefined) this.#lateAt = performance.now() + DEFAULT_TIMEOUT_MS;
    this.#hasLooked = true;
    if (finding) this.#take(placed, finding, lookMs);
  }

  /** `lookMs` is undefined for an answer from the replay folder. */
  #take(placed: PlacedFrame, { frame, found, forgiven }: Finding, lookMs?: number): void {
    const before = this.#watcher;
    const settleMs = this.#settleMs;
    this.#sighting = { frame: placed.frame, found };
    this.#isRecorded = lookMs === undefined;
    this.#miss = undefined;
    if (found && this.request.until === 'found') {
      const earlier = before instanceof Confirmation ? before : undefined;
      this.#watcher = new Confirmation(frame, found, forgiven, settleMs, earlier);
    } else {
      const earlier = before instanceof Schedule ? before : undefined;
      this.#watcher = new Schedule(frame, found, { settleMs, lookMs: lookMs ?? 0 }, earlier);
    }
  }

  /** Whether a recorded frame that would end the wait is still expected, so that the model is not asked yet. */
  get #holdsOut(): boolean {
    const { until, settings } = this.request;
    const wouldEnd = this.#miss?.recorded.some(({ answer }) => (answer === null) === (until === 'absent'));
    return wouldEnd === true && settings.timeout !== 0 && performance.now() - this.#began < this.#settleMs;
  }

  /** With no model and no recorded frame, there is nothing to wait for. */
  get #isHopeless(): boolean {
    return this.request.settings.replayMode === 'only' && this.#miss?.recorded.length === 0;
  }

  #ended(state: Outcome['state'], found: Found | null): Outcome {
    return { state, found, last: this.#last, isCapturing: false, changed: [], miss: undefined };
  }

  #timedOut(): Outcome {
    const watcher = this.#watcher;
    const found = this.#sighting?.found ?? null;
    const state = watcher instanceof Confirmation ? 'unstable' : watcher && (found ? 'found' : 'absent');
    return {
      ...this.#ended(state, found),
      isCapturing: this.#isCapturing,
      changed: watcher?.changed ?? [],
      miss: this.#miss,
    };
  }
}

/** A window that is being dragged shows the same pixels in another place. */
function isInOnePlace(before: PlacedFrame | undefined, after: PlacedFrame): boolean {
  return isDeepStrictEqual(before?.units.rectangleOf(before.frame.whole), after.units.rectangleOf(after.frame.whole));
}
