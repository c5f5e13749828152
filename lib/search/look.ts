import type { Point, Rectangle, Size } from '../base/geometry.js';
import { Conversation } from '../engine/conversation.js';
import type { YesOrNo } from '../engine/engine.js';
import { type Answer, defaultSampler, type Query } from '../guidance/algorithm.js';
import { inDoubt } from '../guidance/doubt.js';
import { cellsIn, isOverBudget } from '../image/scaling.js';
import type { View } from '../image/view.js';
import type { Guidance, LocateSettings } from '../options/locate.js';
import type { Call } from './call.js';
import { closerSizes, firstViewOf, tileSizes } from './magnification.js';
import { guarded } from './sampler.js';
import { cornerWindows, windowAt } from './windows.js';

const MOST_AUTO_PASSES = 2;

const unguided = (query: Query): Query => ({ ...query, guidance: { ...query.guidance, alpha: 0, seeds: [] } });

/** Lazy guidance starts without the shuffled routes. */
const atFirst = (query: Query): Query => (query.guidance.lazy ? unguided(query) : query);

/** A description, alone or with guidance that replaces the call's. Targets of one search share their batches. */
export type SearchTarget = string | { target: string; guidance: Guidance };

export function descriptionOf(target: SearchTarget): string {
  return typeof target === 'string' ? target : target.target;
}

/** A part of a look, and the size at which it is to be shown. */
export interface Tile {
  window: Rectangle;
  view: Size;
}

/** One window of an image, and what the model says of each target there. */
export class Look {
  /** What the answer's numbers run up to. */
  readonly range: Size;
  /** The image's pixels to one unit of the answer. */
  readonly scale: Point;
  private readonly conversation: Conversation;
  private pass: number | undefined;
  private readonly begun = new Set<string>();

  private constructor(
    readonly call: Call,
    readonly window: Rectangle,
    readonly view: View,
    /** How many closer looks it is from the area's own. */
    private readonly depth: number,
  ) {
    const { range } = call.profile;
    this.range = range === 'pixels' ? { width: view.width, height: view.height } : { width: range, height: range };
    this.scale = { x: window.width / this.range.width, y: window.height / this.range.height };
    this.conversation = new Conversation(call, view, this.range, (stage) => {
      if (this.begun.has(stage)) return;
      this.begun.add(stage);
      this.pass ??= call.looks.count++;
      call.settings.onProgress?.({ pass: this.pass, stage, window });
    });
  }

  private static async sized(call: Call, window: Rectangle, size: Size, depth: number): Promise<Look> {
    call.signal.throwIfAborted();
    return new Look(call, window, await call.frame.view(window, size, call.family.cell), depth);
  }

  /** At the call's area, or at `window` as if that were the area. */
  static at(
    call: Call,
    window: Rectangle = call.area,
    view: Size = firstViewOf(window, call.family.cell, call.profile),
  ): Promise<Look> {
    return Look.sized({ ...call, area: window }, window, view, 0);
  }

  /** At a picture that was made up in the place of `window`. No closer look follows, since the frame lacks it. */
  static atView(call: Call, window: Rectangle, view: View): Look {
    return new Look(call, window, view, Infinity);
  }

  /** A closer look around `point`. Its window may leave a strip or a tile, but not the region. */
  closer(point: Point): Promise<Look> {
    const { profile, frame, area, family } = this.call;
    const firstView = firstViewOf(area, family.cell, profile);
    const { window, view } = closerSizes(this, firstView, family.cell, profile);
    return Look.sized(this.call, windowAt(point, window, frame.whole), view, this.depth + 1);
  }

  /** Four overlapping parts that together show all that this look does, and magnify it. */
  get tiles(): Tile[] {
    const { window: size, view } = tileSizes(this, this.call.family.cell, this.call.profile);
    return cornerWindows(this.window, size).map((window) => ({ window, view }));
  }

  /** At one of `tiles`, which counts as a closer look. */
  atTile({ window, view }: Tile): Promise<Look> {
    return Look.sized(this.call, window, view, this.depth + 1);
  }

  /** The same look, with other settings for it and for those that follow from it. */
  with(settings: Partial<LocateSettings>): Look {
    const { call, window, view, depth } = this;
    return new Look({ ...call, settings: { ...call.settings, ...settings } }, window, view, depth);
  }

  /** The same look, from which further looks follow with the guidance of `target`. */
  guidedFor(target: SearchTarget): Look {
    return typeof target === 'string' ? this : this.with({ guidance: target.guidance });
  }

  /** Whether a closer look may follow. */
  get mayZoom(): boolean {
    const { settings, profile, family } = this.call;
    if (settings.zoom !== 'auto') return this.depth < settings.zoom;
    const usual = (this.depth === 0 ? null : profile.zoomImageTokens) ?? profile.maxImageTokens;
    // A tile may have a larger view than the budget of closer looks.
    const budget = Math.max(usual, cellsIn(this.view, family.cell));
    return this.depth < MOST_AUTO_PASSES && isOverBudget(this.window, family.cell, budget);
  }

  prepare(): Promise<void> {
    return this.conversation.prepare(atFirst(this.queryOf('')));
  }

  /** Guidance has no part in a yes or a no, so each description is asked about once. */
  async replies(targets: SearchTarget[]): Promise<YesOrNo[]> {
    const descriptions = [...new Set(targets.map(descriptionOf))];
    const replies = await this.conversation.replies(descriptions.map((each) => unguided(this.queryOf(each))));
    return targets.map((target) => replies[descriptions.indexOf(descriptionOf(target))] as YesOrNo);
  }

  /** What a target does not bring of its own is taken from the call's settings. */
  async answers(asked: (SearchTarget | Query)[], pass: number): Promise<Answer[]> {
    const queries = asked.map((each) =>
      typeof each === 'string' ? this.queryOf(each) : { ...this.queryOf(each.target), ...each },
    );
    const first = await this.conversation.answers(queries.map(atFirst), pass);
    const doubted = queries.filter(
      ({ guidance }, i) => guidance.lazy && guidance.seeds.length > 0 && inDoubt(first[i] as Answer, this.scale),
    );
    const second = await this.conversation.answers(doubted, pass);
    return queries.map((query, i) => second[doubted.indexOf(query)] ?? (first[i] as Answer));
  }

  private queryOf(target: string): Query {
    const { guidance, sampler } = this.call.settings;
    return { target, guidance, sampler: sampler ? guarded(sampler, this.call.signal) : defaultSampler };
  }
}
