import { parseArgs } from 'node:util';
import { path } from '../arguments.js';
import { decode } from '../image/decode.js';
import { Locator } from '../locator.js';
import { locateSettings, targetOf } from '../options.js';
import { locateOptions, OPTION_FLAGS, openOptions } from './flags.js';
import { checkOut, writeMarked } from './marks.js';

export const HELP = `Usage: vpsg locate IMAGE TARGET... --model MODEL [flags]

Finds each TARGET in the screenshot, and prints a line for it: x, y and the target.

  vpsg locate page.png "the red button" --model tiny
  vpsg locate screen.png "the Save button" --model qwen.gguf --projector mmproj-qwen.gguf

Model
  --model PATH|tiny       a Qwen2.5-VL GGUF, or tiny: a test model that knows only coloured buttons
  --projector PATH        the mmproj GGUF that was published with the model
  --device NAME           auto (default), cpu, cuda, metal or vulkan
  --threads N             default: every core, up to 16
  --batch-size N          llama.cpp's micro-batch (default 512)
  --max-image-tokens N    shrink larger images to N cells of 28 px (default 2048; 256 for tiny)
  --cache-bytes N         the most memory kept for recent screenshots (default 1 GiB)
  --exact-weights         convert no weights for speed

Guidance
  --no-guidance           run the main route alone
  --alpha N               weight of the shuffled routes on a first digit (default 0.55)
  --decay N               factor on that weight for each further digit (default 0.4)
  --seeds A,B,C           one shuffled route for each (default 1,2,3)
  --plausibility N        leave out tokens under N times the best one's probability (default 0)
  --lazy                  run the shuffled routes only when a digit that matters is in doubt
  --zoom 0                a single pass, as in the paper

Prompt; {target}, {width} and {height} are filled in
  --prompt-system TEXT
  --prompt-user TEXT
  --prompt-answer TEXT    the start of the reply, ending in [ or (

Output
  --json                  print each whole Location as a line of JSON
  --out FILE              draw the points on the screenshot, as .png, .jpg or .webp
  -h, --help
  --version               in place of the command

Exits with 0, or with 2 after an error.`;

const FLAGS = {
  ...OPTION_FLAGS,
  json: { type: 'boolean' },
  out: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

export async function locate(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  if (flags.help) return console.log(HELP);
  const [image, ...targets] = positionals;
  if (!image || targets.length === 0) throw new TypeError('locate needs an IMAGE and a TARGET. See `vpsg --help`.');

  // A real model is slow to load, so everything else is checked first.
  const [opening, options, file] = [openOptions(flags), locateOptions(flags), path('IMAGE', image)];
  locateSettings(options);
  for (const target of targets) targetOf('TARGET', target);
  const pixels = await decode(file);
  if (flags.out !== undefined) checkOut(flags.out, file);

  const locator = await Locator.open(opening);
  if (flags.model === 'tiny' && !flags.json) console.error('vpsg: the tiny model knows only coloured buttons.');
  const locations = await locator
    .locateMany({ ...pixels, format: 'rgb' }, targets, options)
    .finally(() => locator.close());
  for (const [i, location] of locations.entries()) {
    const oneLine = targets[i]?.replace(/\p{Cc}+/gu, ' ');
    console.log(flags.json ? JSON.stringify(location) : `${location.x} ${location.y} ${oneLine}`);
  }
  if (flags.out !== undefined) await writeMarked(pixels, locations, flags.out);
}
