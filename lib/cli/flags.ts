// The library's options as flags.
import { wrongType } from '../arguments.js';
import type { Device, LocateOptions, OpenOptions } from '../options.js';

const VALUE = { type: 'string' } as const;

export const OPTION_FLAGS = {
  model: VALUE,
  projector: VALUE,
  device: VALUE,
  threads: VALUE,
  'batch-size': VALUE,
  'max-image-tokens': VALUE,
  'no-guidance': { type: 'boolean' },
  alpha: VALUE,
  decay: VALUE,
  seeds: VALUE,
  plausibility: VALUE,
  zoom: VALUE,
  'prompt-system': VALUE,
  'prompt-user': VALUE,
  'prompt-answer': VALUE,
} as const;

type ValueFlag = Exclude<keyof typeof OPTION_FLAGS, 'no-guidance'>;
type Flags = { [Name in ValueFlag]?: string } & { 'no-guidance'?: boolean };

function toNumber(name: ValueFlag, value: string): number {
  if (value.trim() === '' || Number.isNaN(Number(value)))
    throw wrongType(`--${name}`, 'a number such as 2 or 0.5', value);
  return Number(value);
}

function numberFlag(flags: Flags, name: ValueFlag): number | undefined {
  return flags[name] === undefined ? undefined : toNumber(name, flags[name]);
}

export function openOptions(flags: Flags): OpenOptions {
  if (!flags.model) {
    throw new TypeError(
      '--model is needed: the path of a Qwen2.5-VL GGUF, or tiny, which knows only coloured buttons.',
    );
  }
  return {
    model: flags.model,
    projector: flags.projector,
    device: flags.device?.toLowerCase() as Device | undefined,
    threads: numberFlag(flags, 'threads'),
    batchSize: numberFlag(flags, 'batch-size'),
    maxImageTokens: numberFlag(flags, 'max-image-tokens'),
  };
}

export function locateOptions(flags: Flags): LocateOptions {
  const guidance = {
    alpha: numberFlag(flags, 'alpha'),
    decay: numberFlag(flags, 'decay'),
    seeds: flags.seeds?.split(',').map((seed) => toNumber('seeds', seed)),
    plausibility: numberFlag(flags, 'plausibility'),
  };
  const tuned = Object.entries(guidance).find(([, value]) => value !== undefined);
  if (flags['no-guidance'] && tuned) throw new TypeError(`--no-guidance cannot go with --${tuned[0]}.`);
  return {
    guidance: flags['no-guidance'] ? false : guidance,
    zoom: numberFlag(flags, 'zoom') as 0 | undefined,
    prompt: { system: flags['prompt-system'], user: flags['prompt-user'], answer: flags['prompt-answer'] },
  };
}
