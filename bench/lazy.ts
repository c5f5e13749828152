import { dirname, join } from 'node:path';
import { type Location, Locator, type OpenOptions } from 'vpsg';
import { readCases } from '#lib/eval/annotations.js';
import { printTable } from './table.js';

const apart = (a: Location, b: Location): number => Math.hypot(a.x - b.x, a.y - b.y);

/** How often lazy guidance runs the shuffled routes, and how often its point is not full guidance's. */
export async function countLazy(file: string, opening: OpenOptions, budgets: number[]): Promise<void> {
  const cases = await readCases([file]);
  const rows = [];
  for (const maxImageTokens of budgets) {
    const locator = await Locator.open({ ...opening, maxImageTokens });
    let [ran, differs, far] = [0, 0, 0];
    for (const { image, instruction } of cases) {
      const locate = (lazy: boolean): Promise<Location> =>
        locator.locate(join(dirname(file), 'images', image), instruction, { zoom: 0, guidance: { lazy } });
      const [lazy, full] = [await locate(true), await locate(false)];
      ran += Number(lazy.steps[0]?.alpha !== 0);
      differs += Number(apart(lazy, full) > 0);
      far += Number(apart(lazy, full) > 12);
    }
    await locator.close();
    rows.push([maxImageTokens, cases.length, ran, differs, far]);
  }
  console.log('Lazy guidance, in one pass\n');
  printTable(['Image tokens', 'Cases', 'Ran the shuffled routes', 'Another point', 'Over 12 px away'], rows);
}
