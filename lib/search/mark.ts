// What findAll paints over when the model gives a point and no box. Every mark has a bounded size.
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  areaOf,
  bottomOf,
  centreOf,
  contains,
  distance,
  grown,
  intersection,
  nearestIn,
  type Point,
  pixelAt,
  type Rectangle,
} from '../base/geometry.js';
import { colourAt, contrast, inkIn, pointsIn, wholeOf } from '../image/colours.js';
import { type Fill, floodFill } from '../image/flood-fill.js';
import type { Pixels } from '../image/pixels.js';
import { windowAt } from './windows.js';

/** Of 255 in a channel. JPEG noise and faint textures stay within it. */
const TOLERANCE = 40;
/** It tells a pale field from the page, and is tried where the other shows nothing. */
const FINE_TOLERANCE = 8;
/** Of its box, that an element covers. A circle covers a little more, and a fill that winds among others less. */
const MIN_COVERED_SHARE = 0.75;
/** A space is narrower than this share of a word's height. */
const MAX_SPACE_SHARE = 0.7;
/** An icon is at most this many times as wide as it is high. */
const MAX_ICON_ASPECT = 1.3;
const MAX_WORD_ASPECT = 6;
/** Of the height of a row of icons, that one of them has. */
const MIN_ICON_SHARE = 0.8;

// The rest are in pixels.
/** A fill that reaches this far from the point is the page. */
const MAX_FILL_REACH = { x: 960, y: 160 };
/** Ink that reaches this far up or down is a picture or a texture, and no line of text. */
const MAX_INK_REACH = { x: 240, y: 48 };
/** A narrower fill is the stroke of a letter, or the hole in one. */
const MIN_FILL_SIDE = 10;
/** A point may miss its element by this much. */
const MAX_MISS = 8;
const MAX_BORDER = 4;
const MAX_LETTER_GAP = 3;
const MAX_LETTER_HEIGHT = 32;
const MIN_ICON_SIDE = 14;
const MIN_TRAY_HEIGHT = 18;
/** How far the mark reaches where the pixels show no end to the element. */
const FIXED_REACH = 12;

export interface Mark {
  box: Rectangle;
  /** The colour of the element, if it is a fill. */
  colour?: number;
  /** The box has the fixed size, so the element may reach further. */
  isGuess?: boolean;
}

/** It is empty where the point lies on the bare page. */
export interface Marks {
  mark?: Mark;
  /** The fill under the point, if that holds more than the mark. It may be a toolbar, a menu or one button. */
  container?: Fill;
}

/** A fill that something may lie on. */
interface Ground extends Fill {
  /** It is compact and ends within reach, so it is not the page. */
  ends: boolean;
}

function around(pixels: Pixels, point: Point, across: number, down = across): Rectangle {
  return intersection(grown(pixelAt(point), across, down), wholeOf(pixels));
}

function fixedMarkAt(pixels: Pixels, point: Point): Mark {
  return { box: around(pixels, point, FIXED_REACH), isGuess: true };
}

function isSquare({ width, height }: Rectangle): boolean {
  return Math.min(width, height) >= Math.max(MIN_ICON_SIDE, Math.max(width, height) / MAX_ICON_ASPECT);
}

function nearestFirst(box: Rectangle, point: Point): Point[] {
  return pointsIn(box).sort((a, b) => distance(a, point) - distance(b, point));
}

/** Gives the nearest fill that is no part of a letter. */
async function fillAt(pixels: Pixels, point: Point, tolerance: number): Promise<Ground | undefined> {
  const reach = grown(pixelAt(point), MAX_FILL_REACH.x, MAX_FILL_REACH.y);
  const room = intersection(reach, wholeOf(pixels));
  // Every other pixel each way is seed enough, since a fill is wider than that.
  const seeds = nearestFirst(around(pixels, point, MAX_MISS), point).filter(({ x, y }) => x % 2 === 0 && y % 2 === 0);
  for (const seed of seeds) {
    const fill = await floodFill(pixels, seed, tolerance, room);
    const { box, count, holes } = fill;
    if (Math.min(box.width, box.height) < MIN_FILL_SIDE || count < areaOf(box) / 2) continue;
    const isCompact = count + (holes ? areaOf(holes) : 0) >= MIN_COVERED_SHARE * areaOf(box);
    return { ...fill, ends: isCompact && contains(grown(reach, -1), box) && box.height < pixels.height };
  }
  return undefined;
}

/** Gives the mark of the icon, the line of text or the control that has the pixel `seed`, on the colour `ground`. */
async function inkAt(pixels: Pixels, seed: Point, ground: Fill, tolerance: number, within: Rectangle): Promise<Marks> {
  const room = intersection(within, grown(pixelAt(seed), MAX_INK_REACH.x, MAX_INK_REACH.y));
  const spread = async (from: Rectangle, gap: number): Promise<Rectangle> => {
    for (let box = from; ; ) {
      await nextTurn();
      const next = inkIn(pixels, intersection(grown(box, gap + 1, 1), room), ground.colour, tolerance) ?? box;
      if (areaOf(next) === areaOf(box)) return box;
      box = next;
    }
  };
  const isEndless = (box: Rectangle): boolean => Math.max(seed.y - box.y, bottomOf(box) - seed.y) >= MAX_INK_REACH.y;

  const blob = await spread(pixelAt(seed), 0);
  // A point that just misses a button means that button, however near the next one lies.
  if (Math.min(blob.width, blob.height) >= MIN_FILL_SIDE) {
    const inside = windowAt(seed, { width: 1, height: 1 }, grown(blob, -MAX_BORDER));
    const fill = await fillAt(pixels, inside, tolerance);
    const isBlob = fill?.ends && areaOf(intersection(fill.box, blob)) > areaOf(blob) / 2;
    // It may be a toolbar, so what lies on it is measured in turn. The fills shrink, which ends the recursion.
    if (isBlob && areaOf(fill.box) < areaOf(ground.box)) {
      return marksOn(pixels, fill, pixelAt(centreOf(blob)), tolerance);
    }
  }
  const fixed = { mark: fixedMarkAt(pixels, seed) };
  // This is the outline of a card, or a picture.
  if (blob.height > MAX_LETTER_HEIGHT && !isSquare(blob)) return fixed;
  const word = await spread(blob, MAX_LETTER_GAP);
  // Icons may lie as close together as letters, but few letters are square and as high as their word.
  if (isSquare(blob) && blob.height >= MIN_ICON_SHARE * word.height && !isEndless(blob)) return { mark: { box: blob } };
  // What is this high and this long with no space in it is a tray of icons rather than a word.
  if (word.height >= MIN_TRAY_HEIGHT && word.width > MAX_WORD_ASPECT * word.height) return fixed;
  // An icon may be in several pieces, and lie no further from the next than words do.
  const isIcon = word.height > MIN_FILL_SIDE && word.width <= MAX_ICON_ASPECT * word.height;
  const line = isIcon ? word : await spread(word, Math.ceil(MAX_SPACE_SHARE * word.height));
  const box = [line, word].find((each) => !isEndless(each));
  return box ? { mark: { box } } : fixed;
}

async function marksOn(pixels: Pixels, fill: Ground, point: Point, tolerance: number): Promise<Marks> {
  const whole = { mark: { box: fill.box, colour: fill.colour } };
  const content = fill.ends ? fill.holes : wholeOf(pixels);
  if (!content) return whole;
  const isInk = ({ x, y }: Point): boolean => contrast(colourAt(pixels, x, y), fill.colour) > tolerance;
  const nearestInk = (across: number, down: number): Point | undefined =>
    nearestFirst(intersection(around(pixels, point, across, down), content), point).find(isInk);
  // A point on the empty part of a menu's row means the words of that row.
  const seed = nearestInk(MAX_MISS, MAX_MISS) ?? nearestInk(MAX_INK_REACH.x, 1);
  if (!seed) return fill.ends ? { container: fill } : {};
  const ink = await inkAt(pixels, seed, fill, tolerance, content);
  if (!fill.ends) return ink;
  const { mark } = ink;
  const isOnlyLabel = mark && mark.colour === undefined && contains(grown(mark.box, MAX_LETTER_GAP), content);
  return isOnlyLabel ? whole : { container: fill, ...ink };
}

async function marksWithin(pixels: Pixels, point: Point, tolerance: number): Promise<Marks> {
  const fill = await fillAt(pixels, point, tolerance);
  return fill ? marksOn(pixels, fill, point, tolerance) : { mark: fixedMarkAt(pixels, point) };
}

export async function marksAt(pixels: Pixels, at: Point): Promise<Marks> {
  const point = pixelAt(nearestIn(wholeOf(pixels), at));
  const marks = await marksWithin(pixels, point, TOLERANCE);
  if (marks.mark || marks.container) return marks;
  // What has no end at so fine a tolerance is the page's own texture.
  const pale = await marksWithin(pixels, point, FINE_TOLERANCE);
  return pale.mark?.isGuess ? {} : pale;
}
