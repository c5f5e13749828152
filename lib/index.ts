export { VpsgError, type VpsgErrorCode } from './errors.js';
export { defaultSampler } from './guidance/scores.js';
export type { Candidate, Guidance, Sampler, Step } from './guidance/types.js';
export type { Point, Rectangle, Size } from './image/geometry.js';
export type { ImageInput, RawImage } from './image/input.js';
export { type Location, Locator, type Pass } from './locator.js';
export type { Prompt } from './models/prompt.js';
export type { Device, GuidanceOptions, LocateOptions, OpenOptions } from './options.js';
export type { Timings } from './stopwatch.js';
