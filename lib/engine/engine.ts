import type { Routes } from '../guidance/loop.js';
import { type Closer, DIGITS } from '../guidance/state-machine.js';
import type { Size } from '../image/geometry.js';
import type { Pixels } from '../image/pixels.js';
import type { PromptTokens, Tokenizer } from '../models/prompt.js';
import { binding, type EngineSettings, type NativeEngine, rethrow } from './addon.js';

const busy = new Set<NativeEngine>();

// process.exit() waits for running jobs, and one of ours can take minutes.
process.on('exit', () => {
  for (const native of busy) native.stop();
});

/** Runs one native job, which `signal` ends early. */
async function job<T>(native: NativeEngine, signal: AbortSignal, start: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const stop = (): void => native.stop();
  signal.addEventListener('abort', stop);
  busy.add(native);
  try {
    return await start().catch(rethrow);
  } finally {
    busy.delete(native);
    signal.removeEventListener('abort', stop);
  }
}

/** The token ids that spell each thing an answer can hold. */
async function answerSpellings(native: NativeEngine): Promise<Map<string, number[]>> {
  const spellings = new Map<string, number[]>();
  for (const token of [...DIGITS, ',', ' ']) spellings.set(token, [...(await native.tokenize(token))]);
  for (const closer of [']', ')']) spellings.set(closer, [...(await native.tokensStartingWith(closer))]);
  return spellings;
}

export interface RouteSetup {
  prompt: PromptTokens;
  permutations: Int32Array[];
  closer: Closer;
  /** The most tokens that will be fed. */
  room: number;
}

/** A loaded model. Its user makes one call at a time. */
export class Engine implements Tokenizer {
  private constructor(
    private readonly native: NativeEngine,
    private readonly spellings: Map<string, number[]>,
    readonly addedTokens: Map<string, number>,
  ) {}

  static async load(settings: EngineSettings, signal: AbortSignal): Promise<Engine> {
    const { addon, backends } = binding();
    const native = new addon.Engine();
    try {
      await job(native, signal, () => native.load({ ...settings, backends }));
      const spellings = await job(native, signal, () => answerSpellings(native));
      const added = await job(native, signal, () => native.addedTokens());
      return new Engine(native, spellings, new Map(Object.entries(added)));
    } catch (error) {
      await native.unload();
      throw error;
    }
  }

  tokenize(text: string): Promise<Int32Array> {
    return this.native.tokenize(text).catch(rethrow);
  }

  /** Stretches `image` to `view` and encodes it, once for all routes. */
  async encode(image: Pixels, view: Size, cell: number, signal: AbortSignal): Promise<void> {
    const { native } = this;
    const { data, width, height, stride } = image;
    const resize = (): Promise<Uint8Array> =>
      binding().addon.resize(data, width, height, stride, view.width, view.height);
    const rgb = await job(native, signal, resize);
    await job(native, signal, () => native.encode(rgb, view.width / cell, view.height / cell, cell));
  }

  /** Starts the routes on the image that was encoded last. */
  async start({ prompt, permutations, closer, room }: RouteSetup, signal: AbortSignal): Promise<Routes> {
    const { native } = this;
    const idsOf = (token: string): number[] => this.spellings.get(token) ?? [];
    const wanted = Int32Array.from([...DIGITS, ',', ' ', closer].flatMap(idsOf));
    const rowOf = new Map(Array.from(wanted, (id, row) => [id, row]));
    const count = permutations.length;
    const advance = (ids: Int32Array): Promise<Float32Array> => job(native, signal, () => native.advance(ids, wanted));

    await job(native, signal, () => native.start(prompt.beforeImage, permutations, prompt.afterImage.length + room));
    let table = await advance(prompt.afterImage);
    return {
      spellings: (token) =>
        idsOf(token).map((id) => {
          const first = (rowOf.get(id) as number) * count;
          return { token, logProbs: [...table.subarray(first, first + count)] };
        }),
      feed: async (token) => {
        table = await advance(Int32Array.from(idsOf(token)));
      },
    };
  }

  unload(): Promise<void> {
    return this.native.unload().catch(rethrow);
  }
}
