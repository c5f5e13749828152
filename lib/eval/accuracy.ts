// The paper's Tables 1, 2, 3 and 6.

import { groupBy } from '../base/group-by.js';
import type { Result } from './results.js';
import { byName, pairedInterval, percentile } from './statistics.js';
import type { Table } from './table.js';

interface Score {
  cases: number;
  hits: number;
}

export interface VariantSummary extends Score {
  name: string;
  /** Against plain, where a run has several variants. The interval is of the gain, as a share of all cases. */
  gain?: { fixed: number; broken: number; interval: [number, number] };
  /** A missing group or type stands for all of them. */
  parts: (Score & { group?: string; type?: string })[];
}

export interface Accuracy {
  variants: VariantSummary[];
  /** Of a case, with all its variants. */
  milliseconds: { median?: number; p95?: number };
}

const hit = ({ outcomes }: Result, variant: number): boolean => outcomes?.[variant]?.hit ?? false;

/** The cases that `variant` gets right and plain does not, and the other way round. */
export function changesOf(results: Result[], variant: number): { fixed: Result[]; broken: Result[] } {
  return {
    fixed: results.filter((result) => hit(result, variant) && !hit(result, 0)),
    broken: results.filter((result) => !hit(result, variant) && hit(result, 0)),
  };
}

/** Labels that differ only in letter case, or in how Unicode writes an accent, are one. */
function partsOf(results: Result[]): { group?: string; type?: string; members: Result[] }[] {
  const sorted = (groups: Map<string, Result[]>): [string, Result[]][] => [...groups].sort(([a], [b]) => byName(a, b));
  const withTypes = (members: Result[], group?: string): ReturnType<typeof partsOf> => {
    const types = sorted(groupBy(members, ({ type }) => type.normalize())).reverse(); // text before icon, as in the paper
    const parts = types.map(([type, some]) => ({ group, type: type || undefined, members: some }));
    const typed = parts.filter(({ type }) => type);
    return group !== undefined && parts.length === 1 ? parts : [...typed, { group, members }];
  };
  const groups = sorted(groupBy(results, ({ group }) => group.toLowerCase().normalize()));
  const nameOf = (members: Result[]): string | undefined => members.map(({ group }) => group.normalize()).sort()[0];
  return [...groups.flatMap(([, members]) => withTypes(members, nameOf(members))), ...withTypes(results)];
}

export function accuracyOf(results: Result[]): Accuracy {
  const parts = partsOf(results);
  const variants = (results[0]?.settings.variants ?? []).map(({ name }, i): VariantSummary => {
    const score = (members: Result[]): Score => ({
      cases: members.length,
      hits: members.filter((result) => hit(result, i)).length,
    });
    const changes = changesOf(results, i);
    const [fixed, broken] = [changes.fixed.length, changes.broken.length];
    const gain = i > 0 ? { fixed, broken, interval: pairedInterval(fixed, broken, results.length) } : undefined;
    return {
      name,
      ...score(results),
      gain,
      parts: parts.map(({ members, ...part }) => ({ ...part, ...score(members) })),
    };
  });
  const times = results.flatMap(({ milliseconds }) => milliseconds ?? []);
  return { variants, milliseconds: { median: percentile(times, 0.5), p95: percentile(times, 0.95) } };
}

export function accuracyTables({ variants }: Accuracy): Table[] {
  const percent = ({ hits, cases }: Score): string => ((100 * hits) / cases).toFixed(1);
  const points = (share: number): string => `${share < 0 ? '' : '+'}${(100 * share).toFixed(1)}`;
  const compared = variants.length > 1 ? ['Fixed', 'Broken', 'Gain', '95% interval'] : [];
  const against = ({ gain, cases }: VariantSummary): (string | number)[] =>
    gain
      ? [gain.fixed, gain.broken, points((gain.fixed - gain.broken) / cases), gain.interval.map(points).join(' to ')]
      : compared.map(() => '');
  return [
    {
      title: 'Accuracy by group and type, in percent',
      labels: 2,
      head: ['Group', 'Type', 'Cases', ...variants.map(({ name }) => name)],
      rows: (variants[0]?.parts ?? []).map(({ group = 'All', type = 'all', cases }, row) => [
        group,
        type,
        cases,
        ...variants.map(({ parts }) => percent(parts[row] as Score)),
      ]),
    },
    {
      title: compared.length > 0 ? 'Overall, and against plain in points' : 'Overall',
      labels: 1,
      head: ['Variant', 'Hits', 'Cases', 'Percent', ...compared],
      rows: variants.map((variant) => [
        variant.name,
        variant.hits,
        variant.cases,
        percent(variant),
        ...against(variant),
      ]),
    },
  ];
}
