// The library's options on the command line.
import { Command, Option } from 'commander';
import { onceEach } from '../base/once.js';
import { isRemoteUrl } from '../base/urls.js';
import { cacheFolder, expandHome } from '../hub/settings.js';
import { CATALOGUE, DEFAULT_MODEL, type Entry } from '../models/catalogue.js';
import { cachedFiles } from '../models/stored.js';
import { check } from '../options/check.js';
import { GUIDANCE, LOCATE, type LocateOptions, PROMPT } from '../options/locate.js';
import { OPEN, type OpenOptions, type Progress, PULL } from '../options/open.js';
import { Flags, type Given, noFlag } from './flags.js';
import { reporters, say } from './progress.js';

const GUIDED = 'Guidance, which is on for Qwen2.5-VL and tiny, and for other models once a flag here asks for it:';
const LOOKING = 'Looking:';

export const PULL_FLAGS = new Flags(PULL, 'Options:');
export const MODEL_FLAGS = new Flags(OPEN, 'Model:');
export const PROMPT_FLAGS = new Flags(
  PROMPT,
  'Prompt, in which {target}, {width} and {height} are filled in:',
  'prompt-',
);
export const GUIDANCE_FLAGS = new Flags(GUIDANCE, GUIDED);
const LOCATE_FLAGS = new Flags(LOCATE, LOOKING);

export function commandWith(name: string, options: Option[]): Command {
  const command = new Command(name);
  for (const option of options) command.addOption(option);
  return command;
}

/** Gives the flags for a call's options. A command must name in `omitted` those that it would not honour. */
export function answerFlags(...omitted: (keyof LocateOptions)[]): Option[] {
  return [
    noFlag('guidance', 'run the main route alone').helpGroup(GUIDED),
    new Option('--guidance', 'with the defaults below').helpGroup(GUIDED),
    ...GUIDANCE_FLAGS.options(),
    new Option('--find', 'ask first whether the target is there').helpGroup(LOOKING),
    ...LOCATE_FLAGS.options('interval', ...omitted),
  ];
}

/** A server's clients send their own pictures, and may never reach a folder on its disk. */
export function serverAnswerFlags(...omitted: (keyof LocateOptions)[]): Option[] {
  const flags = answerFlags('region', 'replay', 'replayMode', 'replayFrames', ...omitted);
  return flags.filter(({ long }) => long !== '--find');
}

export function cacheDirOf({ cacheDir }: Given): string | undefined {
  // A URL is left as it is, for the option's check to refuse.
  return cacheDir && !isRemoteUrl(cacheDir) ? expandHome(String(cacheDir)) : (cacheDir as string | undefined);
}

/** A download that nobody named must not come as a surprise. */
export async function openOptions(given: Given): Promise<OpenOptions> {
  const options = { ...MODEL_FLAGS.read(given), ...reporters(), cacheDir: cacheDirOf(given) };
  if (given.model !== undefined) return options;
  if (given.projector !== undefined) throw new TypeError('--projector goes with --model.');
  const { repository, gigabytes, licence } = CATALOGUE.get(DEFAULT_MODEL) as Entry;
  const { cacheDir } = check('options', PULL, { cacheDir: options.cacheDir });
  const withDefault = { ...options, model: DEFAULT_MODEL };
  if (await cachedFiles(DEFAULT_MODEL, cacheDir)) return withDefault;

  const what = `about ${gigabytes} GB from ${repository} (${licence} licence) into ${cacheFolder(cacheDir)}`;
  const notice = `with no --model, the model is ${DEFAULT_MODEL}. This downloads ${what}, once.`;
  if (options.preload !== false) {
    say(notice);
    return withDefault;
  }
  // No call may ever need the model, so the notice waits for the download's first report.
  const sayOnce = onceEach(say);
  const onProgress = (progress: Progress): void => {
    sayOnce(notice);
    options.onProgress(progress);
  };
  return { ...withDefault, onProgress };
}

export function locateOptions(given: Given): LocateOptions {
  const settings = GUIDANCE_FLAGS.read(given);
  const [first] = Object.keys(settings);
  if (given.noGuidance && first) throw new TypeError(`--no-guidance cannot go with --${first}.`);
  // With no flag it is left to the model's profile.
  const guidance = given.noGuidance ? false : first || given.guidance ? settings : undefined;
  return { ...LOCATE_FLAGS.read(given), guidance, prompt: PROMPT_FLAGS.read(given) };
}
