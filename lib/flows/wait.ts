// Both waits are one loop: capture, compare with the frame that was last judged, find if that is due, and confirm.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { untilAborted } from '../base/abort.js';
import { type Deadline, EXPIRED } from '../base/deadline.js';
import type { Rectangle } from '../base/geometry.js';
import type { PlacedFrame } from '../image/frame.js';
import type { Found } from '../search/location.js';
import { isBlank } from './compare.js';
import { Confirmation } from './confirmation.js';
import { Judge, type JudgeRequest, type Verdict } from './judge.js';
import type { Miss } from './replay/replay.js';
import { Schedule } from './schedule.js';

/** With no `timeout`. A look can take minutes on a CPU, so this counts from the end of the first. */
export const DEFAULT_TIMEOUT_MS = 30_000;
/** How long a frame must stand to count as settled, and how long a wait holds out for one that it knows. */
const SETTLE_MS = 3_000;
/** Once the default timeout has passed, a target that was seen still gets this many looks to be confirmed. */
const MAX_LATE_LOOKS = 4;

export interface WaitRequest extends JudgeRequest {
  deadline: Deadline;
  capture(): Promise<PlacedFrame>;
}

/** How a wait ended. It has run out of time unless `state` is what it was waiting for. */
export interface Outcome {
  /** It is undefined if no capture could be judged. */
  state: 'found' | 'absent' | 'unstable' | undefined;
  found: Found | null;
  /** The last capture, if any came. */
  last: PlacedFrame | undefined;
  /** Whether a capture had yet to return when the time was up. */
  isCapturing: boolean;
  /** Whether the last capture was blank, and had not stood for long enough. */
  isBlank: boolean;
  /** Where the last capture differs from the frame that was last judged. */
  changed: Rectangle[];
  /** Why the replay folder could not judge the last capture. */
  miss: Miss | undefined;
}

/** A window that is being dragged shows the same pixels in another place. */
function isInOnePlace(before: PlacedFrame | undefined, after: PlacedFrame): boolean {
  return isDeepStrictEqual(before?.units.rectangleOf(before.frame.whole), after.units.rectangleOf(after.frame.whole));
}

export class Wait {
  readonly #began = performance.now();
  /** A short timeout leaves no room for the whole of SETTLE_MS. */
  readonly #settleMs: number;
  readonly #judge: Judge;
  #last: PlacedFrame | undefined;
  #isCapturing = false;
  #blankSince: number | undefined;
  /** Compares captures with the frame that was last judged: to confirm its point, or else to tell when to look again. */
  #watcher: Confirmation | Schedule | undefined;

  constructor(private readonly request: WaitRequest) {
    const { timeout } = request.settings;
    this.#settleMs = Math.min(SETTLE_MS, (timeout || Infinity) / 4);
    this.#judge = new Judge(request, timeout === 0 ? -Infinity : this.#began + this.#settleMs);
  }

  async outcome(): Promise<Outcome> {
    const outcome = await untilAborted(this.#loop(), this.request.deadline.signal).catch((reason: unknown) => {
      if (reason !== EXPIRED) throw reason;
      return this.#timedOut();
    });
    const { state, changed } = outcome;
    const endedOnVerdict = state !== 'unstable' && changed.length === 0 && !outcome.isBlank;
    if (endedOnVerdict) await this.#judge.record();
    return outcome;
  }

  async #loop(): Promise<Outcome> {
    const { until, settings, deadline } = this.request;
    const judge = this.#judge;
    let lateLooks = 0;
    for (;;) {
      const isLate = this.#isLate;
      const before = this.#last;
      const placed = await this.#capture();
      const watcher = this.#watcher;
      let verdict: Verdict | undefined;

      if (watcher instanceof Confirmation) {
        const isConfirmed = await watcher.isConfirmedBy(placed.frame);
        if (isConfirmed && isInOnePlace(before, placed)) return this.#ended('found', watcher.found);
        if (watcher.isOverdue) {
          if (isLate && lateLooks++ >= MAX_LATE_LOOKS) return this.#timedOut();
          verdict = await judge.verdictOn(placed, 'whole', watcher);
        }
      } else if (until === 'absent' && (await isBlank(placed.frame))) {
        // A page that reloads is blank for a moment.
        this.#blankSince ??= performance.now();
        if (performance.now() - this.#blankSince >= SETTLE_MS) return this.#endedBlank(placed);
      } else {
        this.#blankSince = undefined;
        const due = watcher ? await watcher.dueOn(placed.frame, isLate) : 'whole';
        verdict = await judge.verdictOn(placed, due);
      }

      if (verdict && !verdict.found && until === 'absent') return this.#ended('absent', null);
      if (verdict) this.#watcher = this.#watcherFor(verdict);
      const isConfirming = this.#watcher instanceof Confirmation;
      const needsMoreCaptures = isConfirming || this.#blankSince !== undefined;
      if (judge.hasNoSource || (isLate && !needsMoreCaptures)) return this.#timedOut();
      // The capture that confirms a new point follows with no pause.
      if (!(verdict && isConfirming)) await sleep(settings.interval, undefined, { signal: deadline.signal });
    }
  }

  /** Whether the next capture is the last that a target may come or go on. A timeout above 0 ends the wait by itself. */
  get #isLate(): boolean {
    const { timeout } = this.request.settings;
    if (timeout !== undefined) return timeout === 0;
    return performance.now() >= (this.#judge.firstLookAt ?? this.#began) + DEFAULT_TIMEOUT_MS;
  }

  async #capture(): Promise<PlacedFrame> {
    const { capture, settings, deadline } = this.request;
    deadline.signal.throwIfAborted();
    const hung = settings.timeout ? undefined : setTimeout(() => deadline.expire(), DEFAULT_TIMEOUT_MS);
    this.#isCapturing = true;
    try {
      this.#last = await untilAborted(capture(), deadline.signal);
    } finally {
      clearTimeout(hung);
    }
    this.#isCapturing = false;
    return this.#last;
  }

  #watcherFor(verdict: Verdict): Confirmation | Schedule {
    const { frame, found, lookMs } = verdict;
    const before = this.#watcher;
    const settleMs = this.#settleMs;
    if (found && this.request.until === 'found') {
      return new Confirmation({ ...verdict, found }, settleMs, before instanceof Confirmation ? before : undefined);
    }
    return new Schedule(frame, found, { settleMs, lookMs }, before instanceof Schedule ? before : undefined);
  }

  #ended(state: Outcome['state'], found: Found | null): Outcome {
    return {
      state,
      found,
      last: this.#last,
      isCapturing: this.#isCapturing,
      isBlank: false,
      changed: [],
      miss: undefined,
    };
  }

  #endedBlank({ frame }: PlacedFrame): Outcome {
    this.#judge.takeAsEmpty(frame);
    return this.#ended('absent', null);
  }

  #timedOut(): Outcome {
    const watcher = this.#watcher;
    const opposite = this.request.until === 'found' ? 'absent' : 'found';
    const state = watcher instanceof Confirmation ? 'unstable' : watcher && opposite;
    return {
      ...this.#ended(state, null),
      isBlank: this.#blankSince !== undefined,
      changed: watcher?.changed ?? [],
      miss: this.#judge.miss,
    };
  }
}
