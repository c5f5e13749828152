// Takes cases through the model, and scores them. The cases of an image share its work through the cache.
import { join } from 'node:path';
import { VpsgError } from '../errors.js';
import { decode } from '../image/decode.js';
import { Frame } from '../image/frame.js';
import { locateSettings } from '../options.js';
import type { Case } from './cases.js';
import { compare } from './comparison.js';
import type { Result, RunSettings } from './results.js';
import { isHit, outlineOf } from './shapes.js';
import type { Subject } from './subject.js';

type Findings = Pick<Result, 'problem' | 'size' | 'outline' | 'outcomes' | 'normal' | 'shuffled' | 'milliseconds'>;

export class Trial {
  #last: { image: string; frame: Frame } | undefined;

  constructor(
    private readonly subject: Subject,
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

    const {
      zoom,
      threshold,
      prompt: { digest: _, ...prompt },
    } = this.settings;
    const options = locateSettings({ zoom, threshold: threshold ?? undefined, prompt });
    const { locations, ...predictions } = await this.subject.attempt(this.#last.frame, options, (call) =>
      compare(call, instruction, this.settings),
    );
    const outcomes = locations.map((found) => {
      const point = found && { x: found.x, y: found.y };
      return { point, hit: isHit(point, shape.kind, outline), confidence: found?.confidence };
    });
    return { size, outline, outcomes, ...predictions, milliseconds: Math.round(performance.now() - began) };
  }
}
