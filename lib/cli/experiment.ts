// What `eval` and `bias` share: a run that can be resumed, split and merged, and its output.
import { existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Command, Option } from 'commander';
import { hostInProcess } from '../addon/host.js';
import { outOfRange } from '../base/errors.js';
import { Runtime } from '../engine/runtime.js';
import { type KeyedCase, readCases, sampleOf, shardOf } from '../eval/annotations.js';
import { defaultFileOf, refuseOtherZoomRule } from '../eval/default-file.js';
import { missTables } from '../eval/misses.js';
import { reportOf } from '../eval/report.js';
import { FORMAT_VERSION, type Result } from '../eval/results.js';
import { ResultsFile, settingsIn, writing } from '../eval/results-file.js';
import { Run } from '../eval/run.js';
import { type Design, filesDigest, firstProfile, type RunSettings, runSettings } from '../eval/settings.js';
import { CONVENTIONS } from '../eval/shapes.js';
import { conventionDoubt, findingsOf } from '../eval/summary.js';
import { tableText } from '../eval/table.js';
import { checkImages, Trial } from '../eval/trial.js';
import { catalogueName } from '../models/catalogue.js';
import type { Profile } from '../models/profiles.js';
import { sourceOf } from '../models/sources.js';
import { check } from '../options/check.js';
import { oneOf } from '../options/kinds.js';
import { locateSettings } from '../options/locate.js';
import { openSettings } from '../options/open.js';
import { type Given, valueFlag } from './flags.js';
import { jsonText } from './json.js';
import { commandWith, locateOptions, MODEL_FLAGS, openOptions, PROMPT_FLAGS } from './options.js';
import { checkOutput } from './outputs.js';
import { progressBar, say } from './progress.js';

const FULL_RESOLUTION = 32_768;
const PROBLEMS_SHOWN = 20;
const MISSES_SHOWN = 10;

export type RunFlags = Given & Partial<Record<'images' | 'boxes' | 'limit' | 'out' | 'shard' | 'report', string>>;
type Designer = (cases: KeyedCase[], guidedByDefault: boolean) => Design;

export function experimentCommand(name: string, own: Option[]): Command {
  return commandWith(name, [...MODEL_FLAGS.options('preload'), ...own, ...PROMPT_FLAGS.options()])
    .usage(`ANNOTATIONS... --images DIR [options]\n       vpsg ${name} --merge RESULTS... [options]`)
    .argument('[files...]')
    .optionsGroup('Cases, from JSON files or folders of ScreenSpot-Pro, ScreenSpot-v2 or OSWorld-G:')
    .addOption(valueFlag('--images <DIR>', 'the folder that their file names start from'))
    .addOption(valueFlag('--boxes <CONVENTION>', `${CONVENTIONS.join(', ')} (default: the data set's own)`))
    .addOption(
      valueFlag('--limit <N>', 'run a fixed sample of N cases; without it, the run goes on to the rest').conflicts(
        'merge',
      ),
    )
    .optionsGroup('Results:')
    .addOption(
      valueFlag('--out <FILE>', 'a JSON line a case, from which a run resumes (default: named by the settings)'),
    )
    .addOption(valueFlag('--shard <I/N>', 'run one of N parts; I may count from 0 or from 1'))
    .option('--merge', 'read results files in place of annotations, and run nothing')
    .addOption(valueFlag('--report <FILE.html>', 'write one self-contained page'));
}

function shardIn(flag: string): [number, number] {
  const [, index = NaN, count = NaN] = /^\s*(\d{1,6})\s*\/\s*(\d{1,6})\s*$/.exec(flag)?.map(Number) ?? [];
  if (count >= 1 && index <= count) return [index, count];
  throw outOfRange('--shard', 'like 2/8, with the first number no larger than the second', flag);
}

function limitIn(flag: string | undefined): number {
  if (flag === undefined) return Infinity;
  if (/^\s*0*[1-9]\d*\s*$/.test(flag)) return Number(flag);
  throw outOfRange('--limit', 'a whole number of cases, from 1', flag);
}

async function merge(command: RunSettings['command'], files: string[], out: string | undefined): Promise<Result[]> {
  const all = new Run(command);
  for (const file of files) await new ResultsFile(file, all).read();
  const { settings, weightsDigest, results } = all;
  if (!settings) throw new TypeError(`There are no results in ${files.join(', ')}.`);
  if (out === undefined) return results;
  const kept = new Run(command, settings, weightsDigest);
  await (await ResultsFile.resume(out, kept)).append(results);
  return kept.results;
}

async function run(command: 'eval' | 'bias', files: string[], flags: RunFlags, designer: Designer): Promise<Result[]> {
  const { images } = flags;
  if (!images || !statSync(images, { throwIfNoEntry: false })?.isDirectory()) {
    throw outOfRange('--images', 'the folder of the screenshots', images);
  }
  // A real model is slow to load, so everything else is checked first.
  const [index, count] = shardIn(flags.shard ?? '1/1');
  const limit = limitIn(flags.limit);
  const boxes = check('--boxes', oneOf(CONVENTIONS).optional(), flags.boxes?.toLowerCase());
  const all = await readCases(files, command === 'bias' ? 'unused' : boxes);
  const options = locateSettings(locateOptions(flags));
  designer(all, true);
  const opening = await openOptions(flags);
  const opened = openSettings({
    ...opening,
    maxImageTokens: opening.maxImageTokens ?? (flags.paper ? FULL_RESOLUTION : undefined),
    minImageTokens: opening.minImageTokens ?? (flags.paper ? 0 : undefined),
    // Variants share an image's routes through the cache, and at full resolution those are gigabytes.
    cacheBytes: opening.cacheBytes ?? Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4,
  });
  const runtime = await Runtime.open(opened, hostInProcess);
  try {
    const keys = all.map(({ key }) => key);
    const part = count > 1 ? `-${index % count || count}-of-${count}` : '';
    const planWith = async (profile: Profile): Promise<{ design: Design; settings: RunSettings; out: string }> => {
      runtime.profile = profile;
      const design = designer(all, profile.guidance);
      const settings = await runSettings(command, runtime, options, design, keys);
      return { design, settings, out: flags.out ?? defaultFileOf(settings, part) };
    };
    const today = runtime.profile;
    const first = await planWith(firstProfile(runtime));
    const asksForNew = [opening.profile, opening.minImageTokens, opening.zoomImageTokens].some(
      (each) => each !== undefined,
    );
    const mayContinue = !asksForNew && !runtime.pair.isTiny;
    const continues = mayContinue && isDeepStrictEqual(await settingsIn(first.out), first.settings);
    if (continues) say(`${first.out} was begun by vpsg 0.1.0, so it goes on with that release's prompt and budgets.`);
    const { design, settings, out } = continues ? first : await planWith(today);
    if (flags.out === undefined && !existsSync(out)) {
      await refuseOtherZoomRule(settings, part);
      if (mayContinue) await refuseOtherZoomRule(first.settings, part);
    }
    const weightsDigest = await filesDigest([runtime.pair.model, runtime.pair.projector]);
    const done = new Run(command, settings, weightsDigest);
    const file = await ResultsFile.resume(out, done);
    await checkImages(done.imageDigests, images, out);
    const sample = sampleOf(all, limit);
    const mine = shardOf(all, index, count).filter(({ key }) => sample.has(key));
    // A problem may have been mended since.
    const open = mine.filter(({ key }) => !done.answers(key));
    say(`results go to ${out}, which has ${mine.length - open.length} of the ${mine.length} cases.`);

    const model = catalogueName(opened.model) ?? sourceOf(opened.model)?.name ?? basename(runtime.pair.model);
    const answered = keys.some((key) => done.answers(key));
    const trial = new Trial(runtime, options, design, images, answered);
    const bar = progressBar((finished, total) => `${finished} of ${total} cases`);
    for (const [i, each] of open.entries()) {
      bar(mine.length - open.length + i, mine.length);
      const { key, id, image, instruction, group, type } = each;
      const label = { key, id, image, instruction, group, type };
      // Another process may be at work on the same run.
      if (done.answers(key)) continue;
      const findings = await trial.of(each);
      await file.append([{ version: FORMAT_VERSION, ...label, ...findings, model, weightsDigest, settings }]);
    }
    if (open.length > 0) bar(mine.length, mine.length);
    return done.results.filter(({ key }) => sample.has(key));
  } finally {
    await runtime.close();
  }
}

export async function experiment(
  command: 'eval' | 'bias',
  files: string[],
  flags: RunFlags,
  designer: Designer,
): Promise<void> {
  if (files.length === 0) throw new TypeError(`${command} needs ANNOTATIONS. See \`vpsg ${command} -h\`.`);
  if (flags.out !== undefined) checkOutput('--out', flags.out, flags.merge ? [] : files);
  if (flags.report !== undefined) {
    if (!/\.html?$/i.test(flags.report)) throw outOfRange('--report', 'an .html file', flags.report);
    checkOutput('--report', flags.report, [...files, ...(flags.out === undefined ? [] : [flags.out])]);
  }
  const results = await (flags.merge ? merge(command, files, flags.out) : run(command, files, flags, designer));
  if (results.length === 0) return say('this shard has no cases.');

  const findings = findingsOf(results);
  const { summary, tables, notes } = findings;
  for (const { id, problem } of summary.problems.slice(0, PROBLEMS_SHOWN)) say(`${id}: ${problem}`);
  if (summary.problems.length > PROBLEMS_SHOWN)
    say('the other problems are in the results, and in --json and --report.');
  const missing = summary.settings.cases.count - results.length;
  if (flags.merge && missing > 0)
    say(`${missing} cases are in none of these files. A shard is missing, unfinished or limited.`);
  const doubt = conventionDoubt(summary);
  if (doubt) say(doubt);
  const shown = [...tables, ...missTables(summary.misses, MISSES_SHOWN)];
  try {
    // First, since a reader such as `head` ends the process by leaving.
    const { report } = flags;
    if (report !== undefined) await writing(report, writeFile(report, await reportOf(results, findings, flags.images)));
  } finally {
    console.log(flags.json ? jsonText(summary) : [...shown.map(tableText), notes.join('\n')].join('\n\n'));
  }
  if (summary.problems.length === results.length) throw new TypeError('No case could be run.');
}
