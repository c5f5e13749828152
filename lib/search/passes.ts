// From a first answer to a location: further passes on windows around the point, until it stays put.

import { distance, type Point } from '../base/geometry.js';
import type { Answer } from '../guidance/algorithm.js';
import { confidenceOf, shareOnForm } from '../guidance/doubt.js';
import { cornersOf } from '../guidance/state-machine.js';
import { toImage } from '../image/scaling.js';
import type { Found, Pass } from './location.js';
import type { Look } from './look.js';
import { sharesOrNot } from './presence.js';

/** Pixels. On published traces, stopping under this costs less than a point of accuracy. */
export const STAYS_PUT = 14;
/** A sound model has nearly all of its probability on the answer's form, and one of zeros or noise next to none. */
const LEAST_ON_FORM = 0.1;

/** An answer, and the look that gave it. */
export interface Lead {
  look: Look;
  answer: Answer;
  /** Of yes, if the model was asked and was not undecided. */
  share?: number | undefined;
}

export interface Followed {
  found: Found;
  /** The look that gave the point. */
  look: Look;
}

function cornersIn({ look: { range, window }, answer: { text, form } }: Lead): [Point, Point] {
  return cornersOf(text, form, range).map((corner) => toImage(corner, range, window)) as [Point, Point];
}

function pixelOf(lead: Lead): Point {
  const [first, last] = cornersIn(lead);
  return { x: (first.x + last.x) / 2, y: (first.y + last.y) / 2 };
}

function checkForm({ look, answer }: Lead): void {
  if (shareOnForm(answer) >= LEAST_ON_FORM) return;
  look.call.warn(
    `The model put under ${100 * LEAST_ON_FORM}% of its probability on the form of an answer, so its point means ` +
      'little. Its file may be damaged, which `vpsg pull NAME` mends, or its profile wrong: run `vpsg check`.',
  );
}

/**
 * With a `threshold`, every closer look is asked whether it shows the target. With none, only one that moves the point.
 * `earlier` are the passes that led here.
 */
export async function follow(first: Lead, threshold?: number, earlier: Pass[] = []): Promise<Followed> {
  const { target } = first.answer;
  const isSeen = (share: number | undefined): boolean | undefined =>
    share === undefined ? share : share >= (threshold ?? 0.5);
  let best = { ...first, pixel: pixelOf(first) };
  const passes = [...earlier, { window: first.look.window, ...best.pixel }];
  let moved = 0;

  while (best.look.mayZoom) {
    const look = await best.look.closer(best.pixel);
    const [answer] = (await look.answers([target], passes.length)) as [Answer];
    const pixel = pixelOf({ look, answer });
    moved = distance(pixel, best.pixel);
    const [share] = moved < STAYS_PUT && threshold === undefined ? [] : await sharesOrNot(look, [target]);
    // A model always points somewhere, even in a window that lacks the target or the context that identified it.
    const lost = isSeen(best.share) === true && isSeen(share) === false;
    passes.push({ window: look.window, ...pixel, ...(lost && { lost }) });
    if (lost) break;
    best = { look, answer, pixel, share: share ?? best.share };
    if (moved < STAYS_PUT) break;
  }
  checkForm(best);
  const found = {
    ...best.pixel,
    ...(best.answer.form.slots.length === 4 && { corners: cornersIn(best) }),
    confidence: confidenceOf(best.answer, best.look, moved),
    ...(threshold !== undefined && { presence: best.share as number }),
    view: { width: first.look.view.width, height: first.look.view.height },
    passes,
    steps: best.answer.steps,
  };
  return { look: best.look, found };
}
