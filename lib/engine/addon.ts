// The whole native surface (native/addon.cpp). Every call but `stop` runs off the main thread.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { VpsgError, type VpsgErrorCode } from '../errors.js';

export interface EngineSettings {
  model: string;
  projector: string;
  device: string;
  threads: number;
  batchSize: number;
  exactWeights: boolean;
}

export interface GgufHeader {
  /** Its strings and 32-bit counts, as text. */
  values: Record<string, string>;
  tensors: string[];
  /** How long the file must be to hold every tensor. */
  bytes: number;
}

/** One job at a time. Pixels are read in place until the job ends. */
export interface NativeEngine {
  load(settings: EngineSettings & { backends: string }): Promise<void>;
  /** Never yields a control or added token. */
  tokenize(text: string): Promise<Int32Array>;
  addedTokens(): Promise<Record<string, number>>;
  tokensStartingWith(prefix: string): Promise<Int32Array>;
  // These three keep their result under `id` until it is released, and give its size in bytes.
  /** The embeddings of `view`, which is tight RGB rows. */
  encode(id: number, view: Uint8Array, columns: number, rows: number, cell: number): Promise<number>;
  /** A route that has read `tokens`. */
  readText(id: number, tokens: Int32Array): Promise<number>;
  /** The route `before`, and then the embeddings `image` at permuted positions. */
  readImage(id: number, before: number, image: number, permutation: Int32Array): Promise<number>;
  release(ids: Int32Array): Promise<void>;
  /** Gives each answer a sequence on every route, 64 at most, and all of them together room for `room` tokens. */
  start(routes: Int32Array, answers: number, room: number): Promise<void>;
  /** Feeds each answer its tokens. Gives the log-probabilities of what comes next: [answers fed, routes, wanted]. */
  advance(tokens: Int32Array[], wanted: Int32Array): Promise<Float32Array>;
  /** Makes the running job fail early. */
  stop(): void;
  unload(): Promise<void>;
}

export interface Addon {
  Engine: new () => NativeEngine;
  resize(
    rgb: Uint8Array,
    width: number,
    height: number,
    stride: number,
    toWidth: number,
    toHeight: number,
  ): Promise<Uint8Array>;
  readGgufHeader(path: string): Promise<GgufHeader>;
  cpuFeatures(backends: string): Promise<string[]>;
}

/** The addon, and its folder, which holds the back ends. */
export interface Binding {
  addon: Addon;
  backends: string;
}

let loaded: Binding | undefined;

export function binding(): Binding {
  try {
    if (loaded) return loaded;
    const require = createRequire(import.meta.url);
    const file: string = require('node-gyp-build').resolve(fileURLToPath(new URL('../..', import.meta.url)));
    loaded = { addon: require(file), backends: dirname(file) };
    return loaded;
  } catch (cause) {
    const message =
      `vpsg's native engine did not load on ${process.platform}-${process.arch}. ` +
      `Build it with \`npm ci\` in a clone of vpsg. The loader said: ${(cause as Error).message.trim()}`;
    throw new VpsgError('ENGINE_UNAVAILABLE', message, { cause });
  }
}

/** A native job rejects with a plain `Error` that has one of our codes. */
export function rethrow({ code, message }: Error & { code: VpsgErrorCode }): never {
  throw new VpsgError(code, message);
}
