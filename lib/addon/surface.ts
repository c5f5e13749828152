// The whole native surface (native/addon.cpp). Every call but `stop` and `destroy` runs off the main thread.
import { VpsgError, type VpsgErrorCode } from '../base/errors.js';

export type Backend = 'cuda' | 'metal' | 'vulkan' | 'cpu';

/** A device, or where `problem` is not empty a back end that offers none. */
export interface DeviceReport {
  backend: Backend;
  problem: string;
  id: string;
  name: string;
  discrete: boolean;
  freeBytes: number;
  totalBytes: number;
  /** What every module logged as it loaded. */
  log: string;
  /** The newest CUDA that NVIDIA's driver runs, such as 12040 for 12.4, or 0. */
  cudaVersion: number;
}

/** How far a device's results lie from the CPU's, over the root mean square of the CPU's. NaN if one is not finite. */
export interface Comparison {
  operation: string;
  rmsError: number;
  maxError: number;
}

export interface EngineSettings {
  /** The folders of the back-end modules. The first call in a process decides. */
  backends: string[];
  model: string;
  projector: string;
  /** The id of a DeviceReport. */
  device: string;
  threads: number;
  batchSize: number;
  exactWeights: boolean;
  /** Makes a GPU move what it keeps to the host before it runs short of room, so that tests can see it do so. */
  deviceCacheBytes?: number;
  /** With `false` the encoder attends as on a device that has no flash attention, so that tests can see it do so. */
  flashAttention?: boolean;
}

/** What an engine has done so far. */
export interface Counts {
  bytesToDevice: number;
  bytesFromDevice: number;
  /** Of llama.cpp's context, which holds the routes. */
  rebuilds: number;
  /** Batches that went through the model. */
  decodes: number;
}

export interface GgufHeader {
  /** Its strings and 32-bit counts, as text. */
  values: Record<string, string>;
  /** Its 32-bit numbers, and short lists of them. */
  numbers: Record<string, Float64Array>;
  tensors: string[];
  /** Of each, as ggml names them. */
  types: string[];
  /** How long the file must be to hold every tensor. */
  bytes: number;
}

export interface PixelFormat {
  channels: number;
  blueFirst: boolean;
  /** Else a fourth byte is padding. */
  alpha: boolean;
  premultiplied: boolean;
}

/** One job at a time. Pixels are read in place until the job ends. */
export interface NativeEngine {
  load(settings: EngineSettings): Promise<void>;
  /** Never yields a control or added token. */
  tokenize(text: string): Promise<Int32Array>;
  addedTokens(): Promise<Record<string, number>>;
  tokensStartingWith(prefix: string): Promise<Int32Array>;
  /** In any letter case, with any spaces and punctuation around it. */
  tokensSpelling(word: string): Promise<Int32Array>;
  /** Makes room at once for a text and the routes that will read an image after it. */
  reserve(textTokens: number, routes: number, imageTokens: number): Promise<void>;
  // These three keep each result under its id until that is released, and give the size of one in bytes.
  /** The embeddings of `view`, which is tight RGB rows, with the encoder's positions permuted. */
  encode(id: number, view: Uint8Array, columns: number, rows: number, cell: number, order: Int32Array): Promise<number>;
  /** A route that has read `tokens`. */
  readText(id: number, tokens: Int32Array): Promise<number>;
  /**
   * Routes that read `text` and then, side by side, the embeddings `images` at permuted positions.
   * `earlier` are the routes that will come before them in `start`.
   */
  readImage(
    ids: Int32Array,
    text: number,
    earlier: Int32Array,
    images: Int32Array,
    orders: Int32Array[],
  ): Promise<number>;
  release(ids: Int32Array): Promise<void>;
  /** Gives each answer a sequence on every route, 64 at most, and all of them together room for `room` tokens. */
  start(routes: Int32Array, answers: number, room: number): Promise<void>;
  /**
   * Feeds each answer its tokens. Gives the log-probabilities of what comes next: [answers fed, routes, wanted].
   * An answer that has been fed nothing may name an earlier one in `parents`, and first takes on its state.
   */
  advance(tokens: Int32Array[], wanted: Int32Array, parents: Int32Array): Promise<Float32Array>;
  counts(): Promise<Counts>;
  /** Makes the running job fail early. */
  stop(): void;
  unload(): Promise<void>;
  /** Stops and unloads, and blocks until that is done. */
  destroy(): void;
}

export interface Addon {
  Engine: new () => NativeEngine;
  /** To tight rows over white, in place. */
  convertToRgb(data: Uint8Array, width: number, height: number, stride: number, format: PixelFormat): Promise<void>;
  resize(
    rgb: Uint8Array,
    width: number,
    height: number,
    stride: number,
    toWidth: number,
    toHeight: number,
  ): Promise<Uint8Array>;
  readGgufHeader(path: string): Promise<GgufHeader>;
  devices(backends: string[]): Promise<DeviceReport[]>;
  /** Runs one piece of a real model on the device with this id, and on the CPU. Undefined follows the last piece. */
  compareWithCpu(backends: string[], id: string, index: number): Promise<Comparison | undefined>;
  cpuFeatures(backends: string[]): Promise<string[]>;
  /** On Windows and macOS, and else 0. */
  physicalCores: number;
}

/** A native job rejects with a plain `Error` that has one of our codes. */
export function rethrow({ code, message }: { code: VpsgErrorCode; message: string }): never {
  throw new VpsgError(code, message);
}
