// Takes cases through the model. The variants of a case, and the cases of an image, share its work through the cache.
import { join } from 'node:path';
import { VpsgError } from '../errors.js';
import type { Candidate, Guidance, Sampler } from '../guidance/types.js';
import { decode } from '../image/decode.js';
import { Frame } from '../image/frame.js';
import type { ImageInput } from '../image/input.js';
import type { Location } from '../location.js';
import type { Locator } from '../locator.js';
import type { GuidanceOptions, LocateOptions } from '../options.js';
import type { Case } from './cases.js';
import type { Outcome, Prediction, Result, RunSettings } from './results.js';
import { isHit, outlineOf } from './shapes.js';

type Findings = Pick<Result, 'problem' | 'size' | 'outline' | 'outcomes' | 'normal' | 'shuffled' | 'milliseconds'>;

/** The greedy answer of the first shuffled route alone. */
const shuffledAlone: Sampler = ({ candidates }) => {
  const own = ({ logProbs }: Candidate): number => logProbs[1] as number;
  return candidates.reduce((leader, next) => (own(next) > own(leader) ? next : leader));
};

function predictionOf({ x, y, steps }: Location): Prediction {
  const { text, token } = steps.at(-1) as Location['steps'][number];
  return { x, y, numbers: `${text}${token}`.match(/\d+/g)?.map(Number) ?? [] };
}

function optionsOf({ seeds, ...guidance }: Guidance): GuidanceOptions {
  return seeds.length > 0 ? { ...guidance, seeds } : guidance;
}

export class Trial {
  #last: { image: string; frame: Frame } | undefined;

  constructor(
    private readonly locator: Locator,
    private readonly settings: RunSettings,
    private readonly images: string,
  ) {}

  /** A fault of the case is a finding. One of the engine would spoil every case after it, and is thrown. */
  async of(each: Case): Promise<Findings> {
    if ('problem' in each) return { problem: each.problem };
    try {
      return await this.#answer(each);
    } catch (error) {
      if (error instanceof VpsgError && error.code === 'ENGINE_UNAVAILABLE') throw error;
      return { problem: (error as Error).message };
    }
  }

  async #answer({ image, instruction, shape, size: stated }: Exclude<Case, { problem: string }>): Promise<Findings> {
    const began = performance.now();
    if (this.#last?.image !== image) this.#last = { image, frame: new Frame(await decode(join(this.images, image))) };
    const { width, height } = this.#last.frame.pixels;
    if (stated && (stated.width !== width || stated.height !== height)) {
      throw new RangeError(`img_size says ${stated.width}x${stated.height}, but ${image} is ${width}x${height}.`);
    }
    const size = { width, height };
    const outline = outlineOf(shape, size);

    const { locator } = this;
    const { variants, zoom, threshold, shuffled } = this.settings;
    const { digest: _, ...prompt } = this.settings.prompt;
    const frame = this.#last.frame as unknown as ImageInput; // takeImage knows frames, and users need not
    const locate = (options: LocateOptions): Promise<Location> => locator.locate(frame, instruction, { prompt, ...options });
    const outcomes: Outcome[] = [];
    let normal: Location | undefined;
    for (const variant of variants) {
      const options = { guidance: optionsOf(variant.guidance), zoom };
      const found = await (threshold === null
        ? locate(options)
        : locator.find(frame, instruction, { ...options, prompt, threshold }));
      const point = found && { x: found.x, y: found.y };
      outcomes.push({ point, hit: isHit(point, shape.kind, outline), confidence: found?.confidence });
      if (found && zoom === 0 && variant.guidance.alpha === 0) normal = found;
    }
    const findings = { size, outline, outcomes, milliseconds: Math.round(performance.now() - began) };
    if (!shuffled) return findings;
    return {
      ...findings,
      normal: predictionOf(normal ?? (await locate({ guidance: false, zoom: 0 }))),
      shuffled: predictionOf(await locate({ guidance: shuffled, zoom: 0, sampler: shuffledAlone })),
    };
  }
}
