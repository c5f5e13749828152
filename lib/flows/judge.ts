// Tells a wait whether a frame shows its target: from the replay folder if that knows the frame, or else from the model.
import type { Frame, PlacedFrame } from '../image/frame.js';
import type { CallSettings } from '../options/locate.js';
import type { Call } from '../search/call.js';
import { mayShow } from '../search/crops.js';
import type { Found } from '../search/location.js';
import { type Confirmation, NONE_RESTLESS } from './confirmation.js';
import { type Finding, findAppearing, findLeaving, type Sighting } from './finder.js';
import { type Question, questionOf } from './replay/answer.js';
import type { Miss, Replay } from './replay/replay.js';
import type { Due } from './schedule.js';

export interface JudgeRequest {
  until: 'found' | 'absent';
  target: string;
  settings: CallSettings;
  replay: Replay | undefined;
  /** Where an earlier wait saw the target, if it showed only in a crop. */
  earlier: Sighting | undefined;
  /** Queues work for the model. The locator is free for other calls in between. */
  withModel<T>(placed: PlacedFrame, miss: Miss | undefined, work: (call: Call) => Promise<T>): Promise<T>;
}

export interface Verdict extends Finding {
  /** How long the model took. It is 0 for an answer from the replay folder. */
  lookMs: number;
}

export class Judge {
  /** Why the replay folder could not judge the last frame, unless the model has since. */
  miss: Miss | undefined;
  /** When the model's first look ended. */
  firstLookAt: number | undefined;
  readonly #question: Question<'find'>;
  /** The frame that was last judged, unpainted. Until there is one, it is the first, from which changes count. */
  #sighting: Sighting | undefined;
  #source: 'replay' | 'model' | undefined;

  /** Until `holdOutUntil`, a recorded frame that would end the wait is expected, and the model is not asked. */
  constructor(
    private readonly request: JudgeRequest,
    private readonly holdOutUntil: number,
  ) {
    this.#question = questionOf('find', request.target, request.settings);
    this.#sighting = request.earlier;
  }

  /** With no model and no recorded frame, there is nothing to wait for. */
  get isHopeless(): boolean {
    return this.request.settings.replayMode === 'only' && this.miss?.recorded.length === 0;
  }

  /** Gives undefined if nothing new is known. `unconfirmed` is the last point, if later captures have not borne it out. */
  async verdictOn(placed: PlacedFrame, due: Due, unconfirmed?: Confirmation): Promise<Verdict | undefined> {
    const { frame } = placed;
    const earlier = this.#sighting ?? { frame, found: null };
    this.#sighting = earlier;
    const recalled = await this.#recalled(frame);
    const mayLook = due !== 'nowhere' && this.request.settings.replayMode !== 'only' && !this.#holdsOut;
    const verdict = recalled ?? (mayLook ? await this.#look(placed, due, earlier, unconfirmed) : undefined);
    if (!verdict) return undefined;
    this.#sighting = { frame, found: verdict.found };
    this.#source = recalled ? 'replay' : 'model';
    this.miss = undefined;
    return verdict;
  }

  /** Stores the answer for the frame on which the wait has succeeded. */
  async record(frame: Frame, answer: Found | null): Promise<void> {
    if (this.#source !== 'replay') await this.request.replay?.record(frame, [{ question: this.#question, answer }]);
  }

  /** When the time is up, the last capture may not have been compared with anything. So it must be the model's very frame. */
  async recordIfSeen(frame: Frame): Promise<void> {
    const seen = this.#sighting;
    if (!this.request.replay || this.#source !== 'model' || !seen) return;
    if ((await seen.frame.digest()) === (await frame.digest())) await this.record(frame, seen.found);
  }

  async #recalled(frame: Frame): Promise<Verdict | undefined> {
    const recalled = await this.request.replay?.recall(this.#question, frame);
    this.miss = recalled?.miss;
    if (!recalled || recalled.miss) return undefined;
    // A recorded "not there" may come from `find`, which knows nothing of a small target that has just appeared.
    if (this.request.until === 'found' && !recalled.answer && this.firstLookAt !== undefined) return undefined;
    return { frame, found: recalled.answer, forgiven: NONE_RESTLESS, lookMs: 0 };
  }

  get #holdsOut(): boolean {
    const isForAbsence = this.request.until === 'absent';
    const wouldEnd = this.miss?.recorded.some(({ answer }) => (answer === null) === isForAbsence) ?? false;
    return wouldEnd && performance.now() < this.holdOutUntil;
  }

  async #look(
    placed: PlacedFrame,
    due: Due,
    earlier: Sighting,
    unconfirmed?: Confirmation,
  ): Promise<Verdict | undefined> {
    const { until, target, withModel } = this.request;
    const verdict = await withModel(placed, this.miss, async (call) => {
      if (Array.isArray(due) && !(await mayShow(call, target, due))) return undefined;
      const began = performance.now();
      const finding =
        until === 'found' ? findAppearing(call, target, earlier, unconfirmed) : findLeaving(call, target, earlier);
      return { ...(await finding), lookMs: performance.now() - began };
    });
    this.firstLookAt ??= performance.now();
    return verdict;
  }
}
