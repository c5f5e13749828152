import { oneLine, tableText } from '../eval/table.js';
import { Locator } from '../locator.js';
import type { Given } from './flags.js';
import { jsonText } from './json.js';
import { engineFacts, engineLines, systemFacts, systemLines } from './machine.js';
import { cacheDirOf, commandWith, MODEL_FLAGS, openOptions } from './options.js';
import { catalogueOf } from './pull.js';

export const doctor = commandWith('doctor', MODEL_FLAGS.options('preload'))
  .summary('print what a bug report needs, and which device is used')
  .description(
    'Prints the versions, processor, drivers, memory, cache and proxy, but no token or password. Then loads a model, ' +
      'tiny unless one is named, and says which device it runs on and why not on the others.',
  )
  .action(run);

async function run(flags: Given): Promise<void> {
  // Each part is printed as soon as it is known, so that it is there for a bug report even if the next one fails.
  const print = (lines: string[]): void => void (flags.json || console.log(lines.map(oneLine).join('\n')));
  const { model = 'tiny' } = flags;
  const options = await openOptions({ ...flags, model });
  const { models, table } = await catalogueOf(cacheDirOf(flags));
  const system = await systemFacts(cacheDirOf(flags));
  print(systemLines(system));
  const engine = await engineFacts(options.threads);
  print(engineLines(engine));

  const locator = await Locator.open(options);
  // A driver may load a model and still be unable to run it.
  const pixels = { data: Uint8Array.of(255, 0, 0, 0, 0, 0), width: 2, height: 1, format: 'rgb' } as const;
  await locator.locate(pixels, 'a button', { guidance: false }).finally(() => locator.close());
  const { device } = locator;
  if (flags.json) return console.log(jsonText({ ...system, ...engine, model, device, models }));
  const others = device.passedOver.map(({ backend, reason }) => `Not on ${backend}: ${reason}`);
  print(['', `${model} runs on ${device.backend}: ${device.name}`, ...others]);
  console.log(`\n${tableText(table)}`);
}
