import { type Comparison, variantsOf } from '../eval/variants.js';
import { locateSettings } from '../options/locate.js';
import { experiment, experimentCommand, type RunFlags } from './experiment.js';
import { noFlag, valueFlag } from './flags.js';
import { answerFlags, locateOptions } from './options.js';

export const evaluate = experimentCommand(
  'eval',
  answerFlags('region', 'ignore', 'timeout', 'replay', 'replayMode', 'replayFrames'),
)
  .summary('score a model, and compare variants of guidance')
  .description('Scores a model on a data set, and compares variants of guidance with the plain model, case by case.')
  .addOption(noFlag('find', 'never ask; otherwise all cases are asked if any target is absent').helpGroup('Looking:'))
  .optionsGroup('Variants, each of which also runs plain and guided:')
  .option('--ablations', 'one seed, and no decay')
  .option('--paper', 'the other shuffle, in one pass at full resolution')
  .addOption(valueFlag('--variant <SPEC>', "such as 'soft: alpha=0.3 seeds=1,2'; may be repeated", true))
  .addOption(valueFlag('--grid <SPEC>', "every combination, such as 'alpha=0.3,0.55 decay=0.2,0.4'", true))
  .action(run);

async function run(files: string[], flags: RunFlags & Comparison): Promise<void> {
  const options = locateOptions(flags);
  const { zoom, threshold } = locateSettings(options);
  if (flags.paper && options.zoom) throw new TypeError('--paper is a single pass, and cannot go with --zoom.');

  await experiment('eval', files, flags, (cases, guidedByDefault) => {
    const variants = variantsOf(options.guidance, guidedByDefault, flags);
    // For all cases or none: asking only about the absent ones would give their label away.
    const find = flags.find || (!flags.noFind && cases.some((each) => 'shape' in each && each.shape.kind === 'absent'));
    if (!find && flags.threshold !== undefined) throw new TypeError('--threshold needs --find, or an absent target.');
    const guided = variants.find(({ guidance }) => guidance.seeds.length > 0)?.guidance;
    return {
      zoom: flags.paper ? 0 : zoom,
      threshold: find ? threshold : null,
      variants,
      // For the report's plots. The route has been read already, so it costs only text.
      shuffled: guided && variants.length > 1 ? { seeds: guided.seeds.slice(0, 1), shuffle: guided.shuffle } : null,
    };
  });
}
