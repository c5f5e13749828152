// Which part of a profile is at fault when a model misses, going by what else its numbers could mean.
import type { Point, Size } from '../base/geometry.js';
import type { Answer } from '../guidance/algorithm.js';
import { cornersOf, numbersOf } from '../guidance/state-machine.js';
import { isHit } from './shapes.js';
import { percentile } from './statistics.js';

/** Of the targets. They are far easier than a benchmark's, but a small model may still miss a few. */
const ENOUGH = 0.75;
/** Among fewer targets than this, a single slip would already fall short of that share. */
const MIN_TARGETS = 4;
/** Wider than any number, so that nothing is clamped. */
const UNBOUNDED = { width: Infinity, height: Infinity };

interface Click {
  answer: Answer;
  /** What the profile takes the numbers to run up to. */
  range: Size;
  view: Size;
  /** Of the page. */
  size: Size;
  outline: Point[];
}

export interface Observation {
  target: string;
  /** Whether the model says that it is there. Undefined if it says neither. */
  seen: boolean | undefined;
  /** For a target that is there. */
  click?: Click;
}

export interface Finding {
  part: 'form' | 'range' | 'aim' | 'not there';
  /** null where a fault in another part hides this one, or there were too few targets to tell. */
  ok: boolean | null;
  detail: string;
}

type Reading = (click: Click) => Point;

const asWritten: Reading = ({ answer: { text, form } }) => {
  const [first, last] = cornersOf(text, form, UNBOUNDED);
  return { x: (first.x + last.x) / 2, y: (first.y + last.y) / 2 };
};

function misses(clicks: Click[], read: Reading, rangeOf = (click: Click): Size => click.range): Click[] {
  return clicks.filter((click) => {
    const [{ x, y }, { width, height }] = [read(click), rangeOf(click)];
    return !isHit({ x: (x * click.size.width) / width, y: (y * click.size.height) / height }, 'box', click.outline);
  });
}

const suffices = (wrong: unknown[], all: unknown[]): boolean => all.length - wrong.length >= ENOUGH * all.length;

/** The least probability that the model, left to itself, gave to all that a step allowed. */
function willingness({ answer }: Click): number {
  const allowed = answer.steps.map(({ candidates }) =>
    candidates.reduce((sum, { logProbs }) => sum + Math.exp(logProbs[0] as number), 0),
  );
  return Math.min(1, ...allowed);
}

function otherOrder(clicks: Click[]): string | undefined {
  const pair =
    (x: number, y: number): Reading =>
    ({ answer: { text, form } }) => {
      const numbers = numbersOf(text, form);
      return { x: numbers[x] as number, y: numbers[y] as number };
    };
  if (suffices(misses(clicks, pair(0, 1)), clicks)) return 'its first two numbers are the point, x and then y';
  return suffices(misses(clicks, pair(1, 0)), clicks) ? 'its first two numbers are the point, y and then x' : undefined;
}

function otherRange(clicks: Click[]): string | undefined {
  const fits = (rangeOf: (click: Click) => Size): boolean => suffices(misses(clicks, asWritten, rangeOf), clicks);
  if (fits(({ view }) => view)) return "'pixels'";
  const sides = clicks.map((click) => {
    const [first, , last] = click.outline as [Point, Point, Point];
    return (2 * asWritten(click).x * click.size.width) / (first.x + last.x);
  });
  const fitted = Math.round(percentile(sides, 0.5) as number);
  return [1000, 100, fitted].find((side) => fits(() => ({ width: side, height: side })))?.toString();
}

function pointing(observations: Observation[]): Finding[] {
  const clicks = observations.flatMap(({ click }) => click ?? []);
  const missed = misses(clicks, asWritten);
  const unwilling = clicks.filter((click) => willingness(click) < 0.5);
  const aims = suffices(missed, clicks);
  const [order, range] = aims ? [] : [otherOrder(clicks), otherRange(clicks)];
  // A wrong range also cuts numbers short or lets them run on, which looks like a wrong form.
  const form = order === undefined && (suffices(unwilling, clicks) || range !== undefined);
  const hint =
    aims || !form || range ? '' : '. The prompt or the weights are at fault, or the range has too few digits';
  const names = observations.filter(({ click }) => click && missed.includes(click)).map(({ target }) => target);
  const listed = names.slice(0, 4).join(', ') + (names.length > 4 ? ' and more' : '');
  const written = `${clicks.length - unwilling.length} of ${clicks.length} answers keep to tokens that the model favours, once they are begun`;
  return [
    {
      part: 'form',
      ok: form,
      detail: form ? written : `${order ?? written}. prompt.answer is wrong, or the weights are`,
    },
    range === undefined
      ? {
          part: 'range',
          ok: aims || null,
          detail: aims ? 'the points fall on their targets' : 'no other range would do better',
        }
      : { part: 'range', ok: false, detail: `the points fit a range of ${range}: set that in the profile` },
    {
      part: 'aim',
      ok: aims || (form && range === undefined ? false : null),
      detail: `${clicks.length - missed.length} of ${clicks.length} targets hit${names.length > 0 ? `; missed ${listed}` : ''}${hint}`,
    },
  ];
}

function presence(observations: Observation[]): Finding {
  const there = observations.filter(({ click }) => click);
  const absent = observations.filter(({ click }) => !click);
  const overlooked = there.filter(({ seen }) => seen !== true);
  const imagined = absent.filter(({ seen }) => seen !== false);
  const undecided = observations.filter(({ seen }) => seen === undefined).length;
  const detail =
    `${absent.length - imagined.length} of ${absent.length} absent targets refused, and ` +
    `${there.length - overlooked.length} of ${there.length} others seen${undecided > 0 ? `; undecided on ${undecided}` : ''}`;
  if (suffices(overlooked, there) && suffices(imagined, absent)) return { part: 'not there', ok: true, detail };
  const mayBeChance = (wrong: unknown[], all: unknown[]): boolean =>
    suffices(wrong, all) || (wrong.length === 1 && all.length < MIN_TARGETS);
  if (mayBeChance(overlooked, there) && mayBeChance(imagined, absent)) {
    return { part: 'not there', ok: null, detail: `${detail}, which is too few to tell` };
  }
  return { part: 'not there', ok: false, detail };
}

export function diagnosisOf(observations: Observation[]): Finding[] {
  return [...pointing(observations), presence(observations)];
}
