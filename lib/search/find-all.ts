// findAll, with a model that gives one point at a time: each element is painted over once it has been found.
import { show } from '../base/errors.js';
import {
  between,
  bottomOf,
  centreOf,
  contains,
  grown,
  moved,
  overlap,
  pixelAt,
  type Rectangle,
  rightOf,
  type Size,
} from '../base/geometry.js';
import { cut, paint, wholeOf } from '../image/colours.js';
import { type Element, elementAt } from '../image/element.js';
import { Frame } from '../image/frame.js';
import type { Pixels } from '../image/pixels.js';
import { cellsIn } from '../image/scaling.js';
import type { LocateSettings } from '../options/locate.js';
import type { Call } from './call.js';
import { findIn } from './find.js';
import type { Found as Location } from './location.js';
import { Look } from './look.js';
import { sharesOrNot } from './presence.js';
import { stripsOf } from './strips.js';
import { windowOver } from './windows.js';

/** A point of less confidence may be a blend of several, so what lies there is checked. */
const SURE = 0.95;
/** Pixels. */
const EDGE = 5;
/** Cells. A window is not split past this. */
const SMALLEST_WINDOW = 12;
/** Looks that may give nothing new, for each element that is asked for. */
const MISSES_EACH = 3;

interface Found {
  location: Location;
  box: Rectangle;
}

/** Row by row, and from the left. Elements share a row if one's middle is within the other's height. */
function inReadingOrder(found: Found[]): Location[] {
  const rows: Found[][] = [];
  for (const each of found.toSorted((a, b) => a.box.y - b.box.y)) {
    const row = rows.at(-1);
    if (row && each.box.y + each.box.height / 2 < bottomOf((row[0] as Found).box)) row.push(each);
    else rows.push([each]);
  }
  return rows.flatMap((row) => row.sort((a, b) => a.box.x - b.box.x)).map(({ location }) => location);
}

class Sweep {
  readonly found: Found[] = [];
  /** A copy, from which each element goes once it is found. */
  readonly #pixels: Pixels;
  #missesLeft: number;

  constructor(
    private readonly call: Call,
    private readonly target: string,
    private readonly limit: number,
  ) {
    this.#pixels = cut(call.frame.pixels, wholeOf(call.frame.pixels));
    this.#missesLeft = MISSES_EACH * (limit + 1);
  }

  /** Among twins a model may point between two, or take x from one and y from another. Tiles part them. */
  async through(window: Rectangle, zoom: LocateSettings['zoom'], view?: Size): Promise<void> {
    const { call, target } = this;
    while (this.found.length < this.limit) {
      const frame = new Frame(this.#pixels, call.frame.ignored);
      const look = await Look.at({ ...call, frame, settings: { ...call.settings, zoom } }, window, view);
      const [location] = await findIn([look], [target]);
      if (!location) return;
      const isNew = await this.#take(location);
      if (isNew) continue;
      if (--this.#missesLeft < 0 || cellsIn(window, call.family.cell) <= SMALLEST_WINDOW) {
        return call.warn(`The model still sees ${show(target)}, but points at none, so some may be missing.`);
      }
      if (isNew === false) continue;
      for (const tile of look.tiles) if (this.#missesLeft >= 0) await this.through(tile.window, 0, tile.view);
      return;
    }
  }

  /** Paints over what is at the point. False if that was the rest of one already found, and nothing if it is not one. */
  async #take(location: Location): Promise<boolean | undefined> {
    const element = elementAt(this.#pixels, location);
    if (!element) return undefined;
    const isRest = this.found.some(({ box }) => contains(element.box, box));
    if (!isRest && location.confidence < SURE && !(await this.#passesAlone(element))) return undefined;
    paint(this.#pixels, element.box, element.background);
    // A point at its edge or just off it was drawn there by a twin.
    const isOn = overlap(grown(element.box, -EDGE), pixelAt(location));
    const point = isOn ? {} : centreOf(element.box);
    if (!isRest) this.found.push({ location: { ...location, ...point }, box: element.box });
    return !isRest;
  }

  /** Whether the model takes it for the target with nothing beside it. */
  async #passesAlone({ box, background }: Element): Promise<boolean> {
    const window = windowOver(this.call, box);
    const [alone, inside] = [cut(this.#pixels, window), moved(box, { x: -window.x, y: -window.y })];
    const [{ width, height }, right, bottom] = [window, rightOf(inside), bottomOf(inside)];
    for (const rest of [
      between(0, 0, width, inside.y),
      between(0, bottom, width, height),
      between(0, 0, inside.x, height),
      between(right, 0, width, height),
    ]) {
      paint(alone, rest, background);
    }
    const look = await Look.glance({ ...this.call, frame: new Frame(alone) }, wholeOf(alone));
    const [share = 1] = await sharesOrNot(look, [this.target]);
    return share >= this.call.settings.threshold;
  }
}

export async function findAll(call: Call, target: string, limit: number): Promise<Location[]> {
  const sweep = new Sweep(call, target, limit);
  for (const strip of stripsOf(call)) await sweep.through(strip, call.settings.zoom);
  return inReadingOrder(sweep.found);
}
