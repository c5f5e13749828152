import { subtle } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import type { Routes } from '../guidance/loop.js';
import { routePermutation } from '../guidance/permutation.js';
import { type Closer, DIGITS } from '../guidance/state-machine.js';
import type { Size } from '../image/geometry.js';
import type { Pixels } from '../image/pixels.js';
import type { Tokenizer } from '../models/prompt.js';
import { binding, type EngineSettings, type NativeEngine, rethrow } from './addon.js';
import { Cache } from './cache.js';
import { job } from './jobs.js';

/** Answers times routes, in one context. */
export const MOST_SEQUENCES = 64;

/** Hears of the work that the cache could not save. */
const imageWork = channel('vpsg:image-work');

/** An image at the size that the model sees. */
export interface View extends Size {
  rgb: Uint8Array;
  cell: number;
  /** The same for the same pixels. */
  key: string;
}

export interface AnswerSetup {
  /** From `read`. */
  routes: number[];
  /** What each answer has between the image and its first digit. */
  prompts: Int32Array[];
  closer: Closer;
  /** The most tokens in one answer. */
  longest: number;
}

/** The token ids that spell each thing an answer can hold. */
async function answerSpellings(native: NativeEngine): Promise<Map<string, number[]>> {
  const spellings = new Map<string, number[]>();
  for (const token of [...DIGITS, ',', ' ']) spellings.set(token, [...(await native.tokenize(token))]);
  for (const closer of [']', ')']) spellings.set(closer, [...(await native.tokensStartingWith(closer))]);
  return spellings;
}

/** A loaded model, and the work that it has done on recent views. Its user makes one call at a time. */
export class Engine implements Tokenizer {
  private constructor(
    private readonly native: NativeEngine,
    private readonly cache: Cache,
    private readonly spellings: Map<string, number[]>,
    readonly addedTokens: Map<string, number>,
  ) {}

  static async load(settings: EngineSettings & { cacheBytes: number }, signal: AbortSignal): Promise<Engine> {
    const { addon, backends } = binding();
    const native = new addon.Engine();
    try {
      await job(native, signal, () => native.load({ ...settings, backends }));
      const spellings = await job(native, signal, () => answerSpellings(native));
      const added = await job(native, signal, () => native.addedTokens());
      return new Engine(native, new Cache(settings.cacheBytes), spellings, new Map(Object.entries(added)));
    } catch (error) {
      await native.unload();
      throw error;
    }
  }

  tokenize(text: string): Promise<Int32Array> {
    return this.native.tokenize(text).catch(rethrow);
  }

  async stretch({ data, width, height, stride }: Pixels, size: Size, cell: number): Promise<View> {
    const rgb = await binding().addon.resize(data, width, height, stride, size.width, size.height).catch(rethrow);
    const hash = Buffer.from(await subtle.digest('SHA-256', rgb)).toString('hex');
    return { ...size, rgb, cell, key: `${size.width}x${size.height} ${hash}` };
  }

  /** Runs the vision encoder, once for all routes. */
  encode({ rgb, width, height, cell, key }: View, signal: AbortSignal): Promise<number> {
    const { native } = this;
    return this.cache.get(key, key, (id) => {
      imageWork.publish({ stage: 'encode', width, height });
      return job(native, signal, () => native.encode(id, rgb, width / cell, height / cell, cell));
    });
  }

  /** The main route and one for each seed, each having read `prefix` and the view. */
  async read(view: View, prefix: Int32Array, seeds: readonly number[], signal: AbortSignal): Promise<number[]> {
    const { native, cache } = this;
    const cells = (view.width * view.height) / view.cell ** 2;
    const image = await this.encode(view, signal);
    const before = await cache.get(prefix.join(), view.key, (id) =>
      job(native, signal, () => native.readText(id, prefix)),
    );
    const routes: number[] = [];
    for (const seed of [undefined, ...seeds]) {
      const readImage = (id: number): Promise<number> => {
        imageWork.publish({ stage: 'route', width: view.width, height: view.height, seed });
        return job(native, signal, () => native.readImage(id, before, image, routePermutation(cells, seed)));
      };
      routes.push(await cache.get(`${view.key} ${before} ${seed}`, view.key, readImage));
    }
    await this.trim([image, before, ...routes]);
    return routes;
  }

  /** Takes the prompts through every route, up to their answers' first digits. */
  async start({ routes, prompts, closer, longest }: AnswerSetup, signal: AbortSignal): Promise<Routes> {
    const { native } = this;
    const idsOf = (token: string): number[] => this.spellings.get(token) ?? [];
    const wanted = Int32Array.from([...DIGITS, ',', ' ', closer].flatMap(idsOf));
    const columnOf = new Map(Array.from(wanted, (id, column) => [id, column]));
    const tables: Float32Array[][] = []; // [answers, routes, wanted]

    const advance = async (tokens: Int32Array[]): Promise<void> => {
      const flat = await job(native, signal, () => native.advance(tokens, wanted));
      let row = 0;
      for (const [answer, { length }] of tokens.entries()) {
        if (length > 0) tables[answer] = routes.map(() => flat.subarray(row * wanted.length, ++row * wanted.length));
      }
    };
    const room = prompts.reduce((sum, { length }) => sum + length + longest, 0);
    await job(native, signal, () => native.start(Int32Array.from(routes), prompts.length, room));
    await advance(prompts);
    return {
      spellings: (answer, token) =>
        idsOf(token).map((id) => ({
          token,
          logProbs: (tables[answer] ?? []).map((route) => route[columnOf.get(id) as number] as number),
        })),
      feed: (texts) => advance(texts.map((text) => Int32Array.from([...text].flatMap(idsOf)))),
    };
  }

  /** Brings the cache back within its limits. */
  async trim(inUse?: number[]): Promise<void> {
    const ids = this.cache.trim(inUse);
    if (ids.length > 0) await this.native.release(Int32Array.from(ids)).catch(rethrow);
  }

  unload(): Promise<void> {
    return this.native.unload().catch(rethrow);
  }
}
