// findAll, with a model that gives one point at a time: each element is painted over once it has been found.
import { show } from '../base/errors.js';
import {
  areaOf,
  between,
  bottomOf,
  centreOf,
  contains,
  grown,
  intersection,
  isInside,
  overlap,
  type Point,
  type Rectangle,
  type Size,
} from '../base/geometry.js';
import { inSlices } from '../base/slices.js';
import { colourAround, paint } from '../image/colours.js';
import { Frame } from '../image/frame.js';
import type { Pixels } from '../image/pixels.js';
import { cellsIn } from '../image/scaling.js';
import type { LocateSettings } from '../options/locate.js';
import type { Call } from './call.js';
import { findIn } from './find.js';
import { passesAlone } from './isolation.js';
import type { Found } from './location.js';
import { Look } from './look.js';
import { type Mark, marksAt } from './mark.js';
import { sharesOrNot } from './presence.js';
import { stripsOf } from './strips.js';

/** A point of less confidence may be a blend of several, so what lies there is checked. */
const MIN_SURE_CONFIDENCE = 0.95;
/** Pixels. Paint reaches this far past a mark, over a border and a blurred outline. */
const PAINT_MARGIN = 3;
/** Pixels. Where an element's size is unknown, a point this near to its mark is taken for the same element. */
const MAX_REPEAT_DISTANCE = 48;
/** A window of this many cells is not split further. */
const MIN_WINDOW_CELLS = 12;
/** Looks that may give nothing new, for each element that is asked for. */
const MAX_MISSES_PER_ELEMENT = 3;

interface Element {
  found: Found;
  mark: Mark;
}

/** After 'repeat' more is painted than before. After 'miss' the same look would give the same point. */
type Outcome = 'new' | 'repeat' | 'miss';

/** Row by row, and from the left. Elements share a row if one's middle is within the other's height. */
function inReadingOrder(elements: Element[]): Found[] {
  const rows: Element[][] = [];
  for (const element of elements.toSorted((a, b) => a.mark.box.y - b.mark.box.y)) {
    const row = rows.at(-1);
    if (row && centreOf(element.mark.box).y < bottomOf((row[0] as Element).mark.box)) row.push(element);
    else rows.push([element]);
  }
  return rows.flatMap((row) => row.sort((a, b) => a.mark.box.x - b.mark.box.x)).map(({ found }) => found);
}

/** The model's box in whole pixels, if it gave one that has an area. */
function modelMark({ corners }: Found, whole: Rectangle): Mark | undefined {
  if (!corners) return undefined;
  const xs = corners.map(({ x }) => Math.round(x));
  const ys = corners.map(({ y }) => Math.round(y));
  const box = intersection(between(Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)), whole);
  return areaOf(box) > 0 ? { box } : undefined;
}

/** A model's boxes of two neighbours may overlap a little, so a repeat shares a third of the smaller one. */
function isSameElement(a: Mark, b: Mark): boolean {
  if (a.isGuess && b.isGuess) return overlap(grown(a.box, MAX_REPEAT_DISTANCE), b.box);
  return areaOf(intersection(a.box, b.box)) >= Math.min(areaOf(a.box), areaOf(b.box)) / 3;
}

class Sweep {
  readonly elements: Element[] = [];
  readonly #painted: Mark[] = [];
  #missesLeft: number;

  /** `canvas` is a copy of the frame. Marks are measured on the frame itself, so that paint never splits an element. */
  constructor(
    private readonly call: Call,
    private readonly canvas: Pixels,
    private readonly target: string,
    private readonly limit: number,
  ) {
    this.#missesLeft = MAX_MISSES_PER_ELEMENT * (limit + 1);
  }

  /** Where the model points between twins, the tiles of the window part them. */
  async search(window: Rectangle, zoom: LocateSettings['zoom'], view?: Size): Promise<void> {
    const { call, target } = this;
    while (this.elements.length < this.limit) {
      const frame = new Frame(this.canvas, call.frame.ignored);
      const look = await Look.at({ ...call, frame, settings: { ...call.settings, zoom } }, window, view);
      const [found] = await findIn([look], [target]);
      if (!found) return this.#warnIfIgnored(look);
      const outcome = await this.#take(found);
      if (outcome === 'new') continue;
      this.#missesLeft--;
      if (this.#missesLeft < 0 || cellsIn(window, call.family.cell) <= MIN_WINDOW_CELLS) return this.#warn();
      if (outcome === 'repeat') continue;
      for (const tile of look.tiles) if (this.#missesLeft >= 0) await this.search(tile.window, 0, tile.view);
      return;
    }
  }

  async #take(found: Found): Promise<Outcome> {
    const { frame } = this.call;
    const mark = modelMark(found, frame.whole) ?? (await this.#markAt(found));
    if (!mark) return 'miss';
    const { box } = mark;
    if (this.#painted.some((earlier) => contains(earlier.box, box))) return 'miss';
    if (this.#painted.some((earlier) => isSameElement(earlier, mark))) {
      await this.#paint(mark);
      return 'repeat';
    }
    // A point at the edge of its mark or just off it was drawn there by a twin.
    const isOnMark = found.corners !== undefined || isInside(found, grown(box, -PAINT_MARGIN));
    const point = isOnMark ? found : centreOf(box);
    if (frame.isIgnored(point)) return 'miss';
    const alone = { box: intersection(grown(box, PAINT_MARGIN), frame.whole), background: this.#backgroundOf(mark) };
    const isSure = found.confidence >= MIN_SURE_CONFIDENCE;
    if (!(isSure && isOnMark) && !(await passesAlone(this.call, this.target, alone))) return 'miss';
    await this.#paint(mark);
    this.elements.push({ found: { ...found, x: point.x, y: point.y }, mark });
    return 'new';
  }

  /**
   * Pixels cannot tell a button with an icon and a label from a toolbar. The model can, since an emptied toolbar is
   * not the target. That costs a look, so it is asked only where the smaller mark has not sufficed, or there is none.
   */
  async #markAt(point: Point): Promise<Mark | undefined> {
    const { mark, container } = await marksAt(this.call.frame.pixels, point);
    if (!container) return mark;
    const { box, colour, holes } = container;
    if (mark && !this.#painted.some((earlier) => overlap(earlier.box, box))) return mark;
    const emptied = { box, background: this.#backgroundOf(container), erased: holes && { box: holes, colour } };
    return (await passesAlone(this.call, this.target, emptied)) ? { box, colour } : mark;
  }

  #backgroundOf({ box, colour }: Mark): number {
    return colourAround(this.call.frame.pixels, grown(box, PAINT_MARGIN), colour);
  }

  async #paint(mark: Mark): Promise<void> {
    const box = grown(mark.box, PAINT_MARGIN);
    const background = this.#backgroundOf(mark);
    await inSlices(box.height, (row) => paint(this.canvas, { ...box, y: box.y + row, height: 1 }, background));
    this.#painted.push(mark);
    if (mark.isGuess) this.call.warn(`One of ${show(this.target)} has no clear outline, so the count may be wrong.`);
  }

  /** A point on what is ignored comes back as no point, though the model may see more. */
  async #warnIfIgnored(look: Look): Promise<void> {
    if (!this.call.frame.ignored.some((box) => overlap(box, look.window))) return;
    const [share = 0] = await sharesOrNot(look, [this.target]);
    if (share >= this.call.settings.threshold) this.#warn();
  }

  #warn(): void {
    this.call.warn(`The model still sees ${show(this.target)}, but points at none, so some may be missing.`);
  }
}

export async function findAll(call: Call, target: string, limit: number): Promise<Found[]> {
  const copy = await call.frame.without([]);
  const sweep = new Sweep(call, copy.pixels, target, limit);
  for (const strip of stripsOf(call)) await sweep.search(strip, call.settings.zoom);
  return inReadingOrder(sweep.elements);
}
