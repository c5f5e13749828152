// From a first answer to a location: further passes on windows around the point, until it stays put.
import type { YesOrNo } from './engine/engine.js';
import { confidenceOf } from './guidance/doubt.js';
import { pointOf } from './guidance/state-machine.js';
import type { Answer } from './guidance/types.js';
import { isOverBudget, type Point, type Rectangle, toImage } from './image/geometry.js';
import { windowAround } from './image/zoom.js';
import type { Location, Pass } from './location.js';
import { type Call, Look } from './look.js';

const MOST_AUTO_PASSES = 2;
/** Pixels. On published traces, stopping under this costs less than a point of accuracy. */
const STAYS_PUT = 14;

/** Whether a closer look may follow one at `window`, when `extra` closer looks have been taken. */
export function mayZoom({ settings: { zoom }, profile }: Call, window: Rectangle, extra: number): boolean {
  if (zoom !== 'auto') return extra < zoom;
  return extra < MOST_AUTO_PASSES && isOverBudget(window, profile.cell, profile.maxImageTokens);
}

/** The share of yes in the reply, if the reply is more likely than not to be a yes or a no. */
export function shareOfYes({ yes, no }: YesOrNo): number | undefined {
  return yes + no >= 0.5 ? yes / (yes + no) : undefined;
}

function pixelOf({ range, window }: Look, { text }: Answer): Point {
  return toImage(pointOf(text, range), range, window);
}

async function sees(look: Look, targets: string[]): Promise<Map<string, boolean | undefined>> {
  const shares = [...(await look.replies(targets))].map(([target, reply]) => [target, shareOfYes(reply)] as const);
  return new Map(shares.map(([target, share]) => [target, share === undefined ? undefined : share >= 0.5]));
}

/** `extra` closer looks led to `first`. `seen` is whether the model sees the target there. */
export async function follow(call: Call, first: Look, answer: Answer, seen: boolean, extra = 0): Promise<Location> {
  const { frame, area } = call;
  const { target } = answer;
  const passOf = ({ window }: Look, pixel: Point): Pass => ({
    window: frame.rectangleOf(window),
    ...frame.pointIn(area, pixel),
  });
  let best = { look: first, answer, pixel: pixelOf(first, answer), seen };
  const passes = [passOf(first, best.pixel)];
  let { steps } = answer;
  let moved = 0;

  while (mayZoom(call, best.look.window, extra + passes.length - 1)) {
    const look = await Look.at(call, windowAround(best.pixel, best.look.window, area.window));
    const answer = (await look.answers([target], passes.length)).get(target) as Answer;
    const pixel = pixelOf(look, answer);
    steps = answer.steps;
    moved = Math.hypot(pixel.x - best.pixel.x, pixel.y - best.pixel.y);
    const seen = moved < STAYS_PUT ? best.seen : (await sees(look, [target])).get(target);
    // A model always points somewhere, even in a window that lacks the target or the context that identified it.
    const lost = best.seen && seen === false;
    passes.push({ ...passOf(look, pixel), ...(lost && { lost }) });
    if (lost) break;
    best = { look, answer, pixel, seen: seen ?? best.seen };
    if (moved < STAYS_PUT) break;
  }
  return {
    ...frame.pointIn(area, best.pixel),
    confidence: confidenceOf(best.answer, best.look.scale, moved),
    view: { width: first.view.width, height: first.view.height },
    passes,
    steps,
    timings: { ...call.stopwatch.timings },
  };
}

/** The first pass takes all the targets together. Further ones are each target's own. */
export async function locateAll(call: Call, targets: string[]): Promise<Location[]> {
  const look = await Look.at(call);
  const answers = await look.answers(targets, 0);
  const seen = mayZoom(call, look.window, 0) ? await sees(look, targets) : undefined;
  const locations = new Map<string, Location>();
  for (const [target, answer] of answers) {
    locations.set(target, await follow(call, look, answer, seen?.get(target) ?? false));
  }
  return targets.map((target) => ({ ...(locations.get(target) as Location), timings: { ...call.stopwatch.timings } }));
}
