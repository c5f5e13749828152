// Tells a wait whether a frame shows its target: from the replay folder if that knows the frame, or else from the model.
import type { Frame, PlacedFrame } from '../image/frame.js';
import type { CallSettings } from '../options/locate.js';
import type { Call } from '../search/call.js';
import { mayShow } from '../search/crops.js';
import type { Confirmation } from './confirmation.js';
import { type Finding, findAppearing, findLeaving, plainFinding, type Sighting } from './finder.js';
import { type Question, questionOf, type Stored } from './replay/answer.js';
import type { Miss, Replay } from './replay/replay.js';
import type { Due } from './schedule.js';

export interface JudgeRequest {
  until: 'found' | 'absent';
  target: string;
  settings: CallSettings;
  replay: Replay | undefined;
  /** Where an earlier wait saw the target, if it showed only in a crop. */
  earlier: Sighting | undefined;
  /** Queues work for the model. It is undefined if there is no model, or `replayMode` forbids its use. */
  withModel: (<T>(placed: PlacedFrame, work: (call: Call) => Promise<T>) => Promise<T>) | undefined;
}

export interface Verdict extends Finding {
  /** How long the model took. It is 0 for an answer from the replay folder. */
  lookMs: number;
}

export class Judge {
  readonly #question: Question<'find'>;
  #miss: Miss | undefined;
  #firstLookAt: number | undefined;
  /** The frame that was last judged. Until there is one, it is the first, from which changes count. */
  #sighting: Sighting | undefined;
  /** The same, if it was the model that judged it. */
  #unrecorded: Sighting | undefined;

  /** Until `holdOutUntil`, a recorded frame that would end the wait is expected, and the model is not asked. */
  constructor(
    private readonly request: JudgeRequest,
    private readonly holdOutUntil: number,
  ) {
    this.#question = questionOf('find', request.target, request.settings);
    this.#sighting = request.earlier;
  }

  /** Why the replay folder could not judge the last frame, unless the model has since. */
  get miss(): Miss | undefined {
    return this.#miss;
  }

  /** When the model's first look ended. */
  get firstLookAt(): number | undefined {
    return this.#firstLookAt;
  }

  /** With no model and no recorded frame, nothing that a capture may show could be judged. */
  get hasNoSource(): boolean {
    const { withModel, replay } = this.request;
    return !withModel && (!replay || this.#miss?.recorded.length === 0);
  }

  /** Gives undefined if nothing new is known. `unconfirmed` is the last point, if later captures have not borne it out. */
  async verdictOn(placed: PlacedFrame, due: Due, unconfirmed?: Confirmation): Promise<Verdict | undefined> {
    const { frame } = placed;
    const earlier = this.#sighting ?? { frame, found: null };
    this.#sighting = earlier;
    const recalled = await this.#recalled(frame, earlier);
    const mayLook = due !== 'nowhere' && !this.#holdsOut;
    const verdict = recalled ?? (mayLook ? await this.#look(placed, due, earlier, unconfirmed) : undefined);
    if (!verdict) return undefined;
    this.#sighting = { frame, found: verdict.found };
    this.#unrecorded = recalled ? undefined : this.#sighting;
    this.#miss = undefined;
    return verdict;
  }

  /** For a frame that counts as empty with no look. */
  takeAsEmpty(frame: Frame): void {
    this.#unrecorded = { frame, found: null };
  }

  /** Stores the last answer, for the very frame that it was given for. A later capture may differ in what was forgiven. */
  async record(): Promise<void> {
    if (!this.#unrecorded) return;
    const { frame, found } = this.#unrecorded;
    await this.request.replay?.record(frame, [
      { question: this.#question, answer: found, ...(!found && { byWait: true }) },
    ]);
  }

  async #recalled(frame: Frame, earlier: Sighting): Promise<Verdict | undefined> {
    const { until, replay, withModel } = this.request;
    if (!replay) return undefined;
    // `find` looks at no crops, so its "not there" does not hold for a small target, or one that may just have appeared.
    const mayBeSmall =
      until === 'absent' ? earlier.found?.inCrop : (await earlier.frame.digest()) !== (await frame.digest());
    const holds = ({ answer, byWait }: Stored): boolean => answer !== null || byWait || !mayBeSmall || !withModel;
    const recalled = await replay.recall(this.#question, frame, holds);
    this.#miss = recalled.miss;
    return recalled.miss ? undefined : { ...plainFinding(frame, recalled.answer), lookMs: 0 };
  }

  get #holdsOut(): boolean {
    const isForAbsence = this.request.until === 'absent';
    const wouldEnd = this.#miss?.recorded.some(({ answer }) => (answer === null) === isForAbsence) ?? false;
    return wouldEnd && performance.now() < this.holdOutUntil;
  }

  async #look(
    placed: PlacedFrame,
    due: Due,
    earlier: Sighting,
    unconfirmed?: Confirmation,
  ): Promise<Verdict | undefined> {
    const { until, target, withModel } = this.request;
    if (!withModel) return undefined;
    const verdict = await withModel(placed, async (call) => {
      if (Array.isArray(due) && !(await mayShow(call, target, due))) return undefined;
      const began = performance.now();
      const finding =
        until === 'found' ? findAppearing(call, target, earlier, unconfirmed) : findLeaving(call, target, earlier);
      return { ...(await finding), lookMs: performance.now() - began };
    });
    this.#firstLookAt ??= performance.now();
    return verdict;
  }
}
