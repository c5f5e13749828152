// Takes cases through the model, and scores them. The cases of an image share its work through the cache.
import { join } from 'node:path';
import { VpsgError, type VpsgErrorCode } from '../base/errors.js';
import { fileSize } from '../base/files.js';
import type { Runtime } from '../engine/runtime.js';
import { decode } from '../image/decode.js';
import { Frame } from '../image/frame.js';
import { screenshotOf, Units } from '../image/units.js';
import { warningsAbout } from '../image/warnings.js';
import type { LocateSettings } from '../options/locate.js';
import { type Call, runCall } from '../search/call.js';
import type { Case } from './cases.js';
import { compare } from './comparison.js';
import type { Result } from './results.js';
import { type Design, filesDigest } from './settings.js';
import { isHit, outlineOf } from './shapes.js';

/** With no case answered yet, after which the model is at fault and not the cases. */
const MOST_ENGINE_FAULTS = 5;
const ENGINE_FAULTS: VpsgErrorCode[] = ['ENGINE_FAILED', 'NOT_FINITE', 'OUT_OF_MEMORY'];

type Findings = Pick<
  Result,
  'problem' | 'imageDigest' | 'size' | 'outline' | 'outcomes' | 'normal' | 'shuffled' | 'milliseconds'
>;

async function fileDigest(file: string): Promise<string> {
  await fileSize(file, 'IMAGE_NOT_FOUND');
  return filesDigest([file]);
}

/** Refuses earlier answers about a screenshot that has since been taken again. One that is gone does no harm. */
export async function checkImages(digests: Map<string, string>, images: string, file: string): Promise<void> {
  for (const [image, recorded] of digests) {
    if ((await fileDigest(join(images, image)).catch(() => recorded)) === recorded) continue;
    throw new RangeError(`${file} holds results made with another ${image}. Use another file.`);
  }
}

export class Trial {
  #last: { image: string; imageDigest: string; frame: Frame } | undefined;
  #faultsLeft: number;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: LocateSettings,
    private readonly design: Design,
    private readonly images: string,
    answeredBefore: boolean,
  ) {
    this.#faultsLeft = answeredBefore ? Infinity : MOST_ENGINE_FAULTS;
  }

  /** A fault of the case is a finding. One that would spoil every case is thrown. */
  async of(each: Case): Promise<Findings> {
    if ('problem' in each) return { problem: each.problem };
    try {
      const findings = await this.#answer(each);
      this.#faultsLeft = Infinity;
      return findings;
    } catch (error) {
      if (error instanceof VpsgError && error.code === 'ENGINE_UNAVAILABLE') throw error;
      if (error instanceof VpsgError && ENGINE_FAULTS.includes(error.code) && --this.#faultsLeft === 0) throw error;
      return { problem: (error as Error).message };
    }
  }

  async #answer({ image, instruction, shape, size: stated }: Exclude<Case, { problem: string }>): Promise<Findings> {
    const began = performance.now();
    if (this.#last?.image !== image) {
      const file = join(this.images, image);
      this.#last = { image, frame: new Frame(await decode(file)), imageDigest: await fileDigest(file) };
    }
    const { frame, imageDigest } = this.#last;
    const { width, height } = frame.pixels;
    if (stated && (stated.width !== width || stated.height !== height)) {
      throw new RangeError(`img_size says ${stated.width}x${stated.height}, but ${image} is ${width}x${height}.`);
    }
    const size = { width, height };
    const outline = outlineOf(shape, size);
    const screenshot = screenshotOf(frame.pixels);
    for (const warning of warningsAbout(screenshot)) this.runtime.settings.onWarning?.(warning);

    const settings = { ...this.options, zoom: this.design.zoom };
    const work = (call: Call): ReturnType<typeof compare> => compare(call, instruction, this.design);
    const { locations, ...predictions } = await runCall(this.runtime, frame, settings, work);
    const units = new Units(screenshot);
    const outcomes = locations.map((found) => {
      const point = found && units.pointOf(found);
      return { point, hit: isHit(point, shape.kind, outline), confidence: found?.confidence };
    });
    const milliseconds = Math.round(performance.now() - began);
    return { imageDigest, size, outline, outcomes, ...predictions, milliseconds };
  }
}
