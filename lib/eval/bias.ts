// The paper's section 3.2: Figure 3, and Tables 4 and 7.
import type { Size } from '../base/geometry.js';
import { groupBy } from '../base/group-by.js';
import type { Prediction, Result } from './results.js';
import { pairwise, uniformDistance } from './statistics.js';
import type { Table } from './table.js';

const TOP = 10;

export const POSITIONS = ['normal', 'shuffled'] as const;
type Positions = (typeof POSITIONS)[number];
export type Predicted = Result & Record<Positions, Prediction> & { size: Size };

/** Mean distances over the diagonal. Null where there is no pair. */
interface Spread extends Record<Positions | 'uniform', number | null> {
  cases: number;
  pairs: number;
}

export interface Bias {
  /** Every pair counts once, as in the paper's pooled distribution. */
  overall: Spread;
  resolutions: (Spread & Size)[];
  numbers: Record<Positions, { number: number; count: number }[]>;
}

export function predicted(results: Result[]): Predicted[] {
  return results.filter((result): result is Predicted => Boolean(result.normal && result.shuffled));
}

/** Equation 1, over the pairs of cases at one resolution. */
function spreadOf(cases: Predicted[]): Spread & Size {
  const { size } = cases[0] as Predicted;
  const diagonal = Math.hypot(size.width, size.height);
  const [normal, shuffled] = POSITIONS.map((positions) => pairwise(cases.map((each) => each[positions])));
  const pairs = normal?.pairs ?? 0;
  const mean = (sum = 0): number | null => (pairs > 0 ? sum / pairs / diagonal : null);
  const uniform = uniformDistance(size) / diagonal;
  return { ...size, cases: cases.length, pairs, normal: mean(normal?.sum), shuffled: mean(shuffled?.sum), uniform };
}

function favourites(cases: Predicted[], positions: Positions): Bias['numbers'][Positions] {
  const written = cases.flatMap((each) => each[positions].numbers);
  return [...groupBy(written, Number)]
    .map(([number, { length }]) => ({ number, count: length }))
    .sort((a, b) => b.count - a.count || a.number - b.number)
    .slice(0, TOP);
}

export function biasOf(results: Result[]): Bias {
  const cases = predicted(results);
  const resolutions = [...groupBy(cases, ({ size }) => `${size.width}x${size.height}`).values()]
    .map(spreadOf)
    .sort((a, b) => a.width - b.width || a.height - b.height);
  const pairs = resolutions.reduce((sum, each) => sum + each.pairs, 0);
  const pooled = (key: Positions | 'uniform'): number | null =>
    pairs > 0 ? resolutions.reduce((sum, each) => sum + each.pairs * (each[key] ?? 0), 0) / pairs : null;
  return {
    overall: {
      cases: cases.length,
      pairs,
      normal: pooled('normal'),
      shuffled: pooled('shuffled'),
      uniform: pooled('uniform'),
    },
    resolutions,
    numbers: { normal: favourites(cases, 'normal'), shuffled: favourites(cases, 'shuffled') },
  };
}

export function biasTables({ overall, resolutions, numbers }: Bias): Table[] {
  const row = (name: string, { cases, pairs, normal, shuffled, uniform }: Spread): (string | number)[] => [
    name,
    cases,
    pairs,
    ...[normal, shuffled, uniform].map((distance) => distance?.toFixed(3) ?? '-'),
  ];
  const ranks = Math.max(numbers.normal.length, numbers.shuffled.length);
  return [
    {
      title: 'Mean pairwise distance of predictions, over the diagonal',
      labels: 1,
      head: ['Resolution', 'Cases', 'Pairs', 'Normal', 'Shuffled', 'Uniform'],
      rows: [...resolutions.map((each) => row(`${each.width}x${each.height}`, each)), row('All', overall)],
      note: "Uniform is for points spread evenly over the image. Appendix C's 0.5214 is in sides of a square: 0.3687 of its diagonal.",
    },
    {
      title: 'Most frequent numbers in the answers',
      labels: 1,
      head: ['Rank', 'Normal', 'Count', 'Shuffled', 'Count'],
      rows: Array.from({ length: ranks }, (_, i) => [
        i + 1,
        ...POSITIONS.flatMap((positions) => [numbers[positions][i]?.number ?? '', numbers[positions][i]?.count ?? '']),
      ]),
    },
  ];
}
