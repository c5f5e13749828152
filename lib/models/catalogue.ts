// The models that can be had by name. File names and checksums come from the hub's listing, never from here.

export interface Entry {
  repository: string;
  /** Roughly, with the projector. */
  gigabytes: number;
  licence: string;
  nonCommercial?: true;
  /** The projector's types, in the order of preference. */
  projectorTypes: string[];
}

const APACHE = 'Apache-2.0';
const SMALL_FIRST = ['Q8_0', 'F16', 'BF16'];
const FLOAT_FIRST = ['F16', 'Q8_0', 'BF16'];

const qwen3 = (size: string, gigabytes: number): Entry => ({
  repository: `Qwen/Qwen3-VL-${size}-Instruct-GGUF`,
  gigabytes,
  licence: APACHE,
  projectorTypes: FLOAT_FIRST,
});

export const CATALOGUE = new Map<string, Entry>(
  Object.entries({
    'qwen2.5-vl-3b': {
      repository: 'ggml-org/Qwen2.5-VL-3B-Instruct-GGUF',
      gigabytes: 2.8,
      licence: 'Qwen Research',
      nonCommercial: true,
      projectorTypes: SMALL_FIRST,
    },
    'qwen2.5-vl-7b': {
      repository: 'ggml-org/Qwen2.5-VL-7B-Instruct-GGUF',
      gigabytes: 5.5,
      licence: APACHE,
      projectorTypes: SMALL_FIRST,
    },
    'qwen3-vl-2b': qwen3('2B', 2),
    'qwen3-vl-4b': qwen3('4B', 3.3),
    'qwen3-vl-8b': qwen3('8B', 6.2),
    'gui-owl-1.5-4b': {
      repository: 'mradermacher/GUI-Owl-1.5-4B-Instruct-GGUF',
      gigabytes: 3.2,
      licence: 'MIT',
      projectorTypes: SMALL_FIRST,
    },
  }),
);

export const NAMES = `${[...CATALOGUE.keys()].join(', ')} or tiny, which knows only coloured buttons`;
export const MODEL_CHOICES = `the path of a GGUF, or one of ${NAMES}`;

/** A name of the catalogue or `'tiny'`, however its letters were typed. */
export function catalogueName(value: unknown): string | undefined {
  const name = typeof value === 'string' ? value.trim().toLowerCase() : '';
  return name === 'tiny' || CATALOGUE.has(name) ? name : undefined;
}

/** Picks the Q4_K_M model and its projector among a repository's files. */
export function pickFiles({ projectorTypes }: Entry, names: string[]): [string, string] | undefined {
  const find = (type: string, projector: boolean): string | undefined =>
    names
      .toSorted()
      .find(
        (name) => /mmproj/i.test(name) === projector && new RegExp(`^[^/\\\\]+[-.]${type}\\.gguf$`, 'i').test(name),
      );
  const model = find('Q4_K_M', false);
  const projector = projectorTypes.map((type) => find(type, true)).find(Boolean);
  return model && projector ? [model, projector] : undefined;
}
