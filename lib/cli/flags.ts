// The library's options as flags.
import { wrongType } from '../arguments.js';
import type { Device, OpenOptions } from '../open-options.js';
import type { LocateOptions } from '../options.js';

const VALUE = { type: 'string' } as const;
const SWITCH = { type: 'boolean' } as const;

export const OPTION_FLAGS = {
  model: VALUE,
  projector: VALUE,
  device: VALUE,
  threads: VALUE,
  'batch-size': VALUE,
  'max-image-tokens': VALUE,
  'cache-bytes': VALUE,
  'exact-weights': SWITCH,
  'no-guidance': SWITCH,
  lazy: SWITCH,
  alpha: VALUE,
  decay: VALUE,
  seeds: VALUE,
  plausibility: VALUE,
  zoom: VALUE,
  'prompt-system': VALUE,
  'prompt-user': VALUE,
  'prompt-answer': VALUE,
} as const;

type SwitchFlag = 'exact-weights' | 'no-guidance' | 'lazy';
type ValueFlag = Exclude<keyof typeof OPTION_FLAGS, SwitchFlag>;
type Flags = { [Name in ValueFlag]?: string } & { [Name in SwitchFlag]?: boolean };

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
    cacheBytes: numberFlag(flags, 'cache-bytes'),
    exactWeights: flags['exact-weights'],
  };
}

export function locateOptions(flags: Flags): LocateOptions {
  const guidance = {
    alpha: numberFlag(flags, 'alpha'),
    decay: numberFlag(flags, 'decay'),
    seeds: flags.seeds?.split(',').map((seed) => toNumber('seeds', seed)),
    plausibility: numberFlag(flags, 'plausibility'),
    lazy: flags.lazy,
  };
  const tuned = Object.entries(guidance).find(([, value]) => value !== undefined);
  if (flags['no-guidance'] && tuned) throw new TypeError(`--no-guidance cannot go with --${tuned[0]}.`);
  return {
    guidance: flags['no-guidance'] ? false : guidance,
    zoom: numberFlag(flags, 'zoom') as 0 | undefined,
    prompt: { system: flags['prompt-system'], user: flags['prompt-user'], answer: flags['prompt-answer'] },
  };
}
