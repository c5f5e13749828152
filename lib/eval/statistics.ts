import type { Point, Size } from '../base/geometry.js';
import { groupBy } from '../base/group-by.js';

const Z_95 = 1.959964;
/** Different points, past which visiting every pair is the slower way. */
const MOST_PAIRED = 10_000;
const DIRECTIONS = 128;

function exactSum(heaps: Point[][]): number {
  const xs = Float64Array.from(heaps, ([point]) => (point as Point).x);
  const ys = Float64Array.from(heaps, ([point]) => (point as Point).y);
  const counts = Float64Array.from(heaps, ({ length }) => length);
  let sum = 0;
  for (const [i, count] of counts.entries()) {
    const [x, y] = [xs[i] as number, ys[i] as number];
    for (let j = 0; j < i; j++) {
      sum += count * (counts[j] as number) * Math.sqrt((x - (xs[j] as number)) ** 2 + (y - (ys[j] as number)) ** 2);
    }
  }
  return sum;
}

/**
 * A length is pi/2 times its mean projection over all directions, and along one direction a sort gives the sum over all
 * pairs. With 128 directions each length, and so the sum, is right to 1 part in 19,000.
 */
function projectedSum(points: Point[]): number {
  const along = new Float64Array(points.length);
  let sum = 0;
  for (let turn = 0; turn < DIRECTIONS; turn++) {
    const angle = (Math.PI * (turn + 0.5)) / DIRECTIONS;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    points.forEach(({ x, y }, i) => {
      along[i] = x * cos + y * sin;
    });
    sum += along.sort().reduce((total, place, rank) => total + place * (2 * rank + 1 - points.length), 0);
  }
  return (sum * Math.PI) / 2 / DIRECTIONS;
}

/** The sum of the distances between all pairs of points, and how many pairs there are. */
export function pairwise(points: Point[]): { sum: number; pairs: number } {
  const heaps = [...groupBy(points, ({ x, y }) => `${x},${y}`).values()];
  const sum = heaps.length > MOST_PAIRED ? projectedSum(points) : exactSum(heaps);
  return { sum, pairs: (points.length * (points.length - 1)) / 2 };
}

/** The mean distance between two uniform points of a rectangle. For a square it is Appendix C's 0.5214 sides. */
export function uniformDistance({ width: a, height: b }: Size): number {
  const diagonal = Math.hypot(a, b);
  const half = (p: number, q: number): number =>
    p ** 3 / q ** 2 + diagonal * (1.5 - p ** 2 / q ** 2) + ((2.5 * q ** 2) / p) * Math.asinh(p / q);
  return (half(a, b) + half(b, a)) / 15;
}

/**
 * A 95% interval for the gain in accuracy, from the cases that only one side gets right. It is Agresti and Min's: the
 * Wald interval after adding half a case to each of the four cells, which keeps it honest when few cases differ.
 */
export function pairedInterval(fixed: number, broken: number, cases: number): [number, number] {
  const count = cases + 2;
  const centre = (fixed - broken) / count;
  const reach = (Z_95 * Math.sqrt(fixed + broken + 1 - count * centre ** 2)) / count;
  return [Math.max(-1, centre - reach), Math.min(1, centre + reach)];
}

/** By nearest rank. */
export function percentile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];
}

/** As people sort: case 2 comes before case 10. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;
