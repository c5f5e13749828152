import type { Option } from 'commander';
import { outOfRange, VpsgError } from '../base/errors.js';
import { inputDevices } from '../desktop/input.js';
import { oneLine, tableText } from '../eval/table.js';
import { marked } from '../image/draw.js';
import { type ImageInput, takeImage } from '../image/input.js';
import { Units } from '../image/units.js';
import { Locator } from '../locator.js';
import { catalogueName, DEFAULT_MODEL } from '../models/catalogue.js';
import { check } from '../options/check.js';
import { SCREEN } from '../options/desktop.js';
import { LIMIT, locateSettings, TARGET } from '../options/locate.js';
import { type Answer, answers } from './answers.js';
import { Flags, type Given, valueFlag } from './flags.js';
import { jsonText } from './json.js';
import { answerFlags, commandWith, locateOptions, MODEL_FLAGS, openOptions, PROMPT_FLAGS } from './options.js';
import { checkOutput } from './outputs.js';
import { pictureIn, screen } from './picture.js';
import { callProgress, say } from './progress.js';
import { traceOf } from './trace.js';

const EXAMPLES = `
  vpsg locate page.png "the red button" --model tiny --out marked.png
  vpsg locate screen.png "the Save button" --find
  vpsg locate screen.png "the Save button" --replay flows/save --ignore 1180,0,100,24
  vpsg locate --screen --click "the Save button"

An IMAGE of - is read from stdin. With --screen there is no IMAGE.
With no --model it is ${DEFAULT_MODEL}, which is downloaded once.
With --replay, the model is downloaded and loaded only if the folder has no answer. That counts towards --timeout.
With --click, --timeout is how long each target may take to appear and stand still.
With --json, each line is a whole Location, null for "not there", or { "error": { "code", "message" } }.
An error also has "changed" and "state", where those are known.
Exits with 0, with 1 if --find, --all or --click says of a target that it is not there, and with 2 after an error.`;

const LIMIT_FLAGS = new Flags(LIMIT, 'Options:');
const SCREEN_FLAGS = new Flags(SCREEN, 'Options:');

export const locate = commandWith('locate', [...MODEL_FLAGS.options(), ...answerFlags(), ...PROMPT_FLAGS.options()])
  .summary('find each target in a screenshot')
  .usage('IMAGE TARGET... [options]')
  .description(
    'Prints a line for each TARGET in the screenshot: x, y and the target.\nThe model tiny knows only coloured buttons.',
  )
  .argument('[words...]')
  .option('--screen', 'look at the live screen')
  .addOption(SCREEN_FLAGS.options()[0] as Option)
  .option('--click', 'click each target in turn, and stop at one that is not there')
  .addOption(valueFlag('--out <FILE>', 'draw the points on the screenshot, as .png, .jpg or .webp'))
  .option('--all', 'a line for every element that a target describes, in reading order')
  .addOption(LIMIT_FLAGS.options()[0] as Option)
  .option('--trace', "print each step's main, shuffled and guided scores")
  .addHelpText('after', EXAMPLES)
  .action(run);

function checkFlags(flags: Given): void {
  const asks = flags.find || flags.all || flags.click;
  if (flags.threshold !== undefined && !asks) throw new TypeError('--threshold goes with --find.');
  if (flags.limit !== undefined && !flags.all) throw new TypeError('--limit goes with --all.');
  for (const flag of ['click', 'display']) {
    if (flags[flag] !== undefined && !flags.screen) throw new TypeError(`--${flag} goes with --screen.`);
  }
  if (flags.click && flags.all) throw new TypeError('--click cannot go with --all.');
  if (flags.replay !== undefined) return;
  if (flags.replayMode !== undefined) throw new TypeError('--replay-mode goes with --replay.');
  if (flags.replayFrames) throw new TypeError('--replay-frames goes with --replay.');
}

async function writeMarked(image: ImageInput, found: Answer[], out: string): Promise<void> {
  const marks = found.flatMap(({ location: each }) => (each ? { x: each.x, y: each.y, box: each.box } : []));
  const { default: sharp } = await import('sharp');
  const { data, width, height } = marked(await takeImage(image)(), marks);
  await sharp(data, { raw: { width, height, channels: 3 } })
    .toFile(out)
    .catch((cause: Error) => {
      throw new VpsgError('WRITE_FAILED', `${out} could not be written: ${cause.message}`, { cause });
    });
}

function print({ target: words, location }: Answer, { json, trace }: Given): void {
  const target = oneLine(words);
  // Beside JSON it goes to stderr, so that stdout stays a Location a line.
  if (trace && location && !location.replayed) {
    console[json ? 'error' : 'log'](`${tableText(traceOf(location, target))}\n`);
  }
  if (trace && location?.replayed) say(`${target} was replayed, so it has no steps to trace.`);
  if (json) console.log(jsonText(location));
  else console.log(location ? `${location.x} ${location.y} ${target}` : `not there: ${target}`);
}

async function run(words: string[], flags: Given & { out?: string }): Promise<void> {
  const [name, targets] = flags.screen ? [undefined, words] : [words[0], words.slice(1)];
  if (name === '' || targets.length === 0) {
    throw new TypeError('locate needs an IMAGE and a TARGET, or --screen and a TARGET. See `vpsg locate -h`.');
  }

  // A real model is slow to load, so everything else is checked first.
  checkFlags(flags);
  const options = locateOptions(flags);
  const { limit } = check('options', LIMIT, LIMIT_FLAGS.read(flags));
  const { display } = check('options', SCREEN, SCREEN_FLAGS.read(flags));
  locateSettings(options);
  for (const target of targets) check('TARGET', TARGET, target);
  const picture = await (name === undefined ? screen(display) : pictureIn(name));
  if (options.region) new Units(await takeImage(picture.last)(), options.region);
  if (flags.click) await inputDevices();
  if (flags.out !== undefined) {
    if (!/\.(png|jpe?g|webp)$/i.test(flags.out)) throw outOfRange('--out', 'a .png, .jpg or .webp file', flags.out);
    checkOutput('--out', flags.out, picture.files);
  }

  // The replay folder may answer every target, and then no model is needed.
  const opening = await openOptions(flags.replay === undefined ? flags : { ...flags, preload: false });
  const locator = await Locator.open(opening);
  if (catalogueName(flags.model) === 'tiny' && !flags.json) say('the tiny model knows only coloured buttons.');
  const progress = callProgress();
  const asked = { ...options, limit, onProgress: progress.show };
  const lines: Answer[] = [];
  try {
    for await (const answer of answers(locator, picture, targets, asked, flags)) lines.push(answer);
    // Each click had a picture of its own.
    if (flags.out !== undefined) await writeMarked(picture.last, flags.click ? lines.slice(-1) : lines, flags.out);
  } finally {
    progress.end();
    await locator.close();
    // Last, since a reader that leaves early ends the process. After an error too, to tell what was clicked.
    for (const line of lines) print(line, flags);
  }
  if (lines.some(({ location }) => !location)) process.exitCode = 1;
}
