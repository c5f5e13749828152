// The time that a plain click's arithmetic would take at the processor's peak.
import type { Inputs } from './inputs.js';
import type { Shape } from './random-model.js';

const WINDOW = 64;

/** Milliseconds, with every matrix product in int8 and attention in fp32. */
export function floorOf({ text, vision }: Shape, inputs: Inputs, fp32: number, int8: number): number {
  const cells = (inputs.view.width * inputs.view.height) / inputs.view.cell ** 2;
  const patches = 4 * cells;
  const tokens = inputs.beforeImage.length + cells + inputs.afterImage.length;
  const fullBlocks = vision.layers / vision.fullEvery;

  const encoder = patches * vision.layers * vision.width * (4 * vision.width + 3 * vision.hidden);
  const merger = cells * 4 * vision.width * (4 * vision.width + text.width);
  const keyWidth = (text.width * text.keyHeads) / text.heads;
  const decoder = tokens * text.layers * text.width * (2 * text.width + 2 * keyWidth + 3 * text.hidden);
  const attention =
    2 * patches * vision.width * (fullBlocks * patches + (vision.layers - fullBlocks) * WINDOW) +
    tokens * tokens * text.width * text.layers;
  return 1000 * ((encoder + merger + decoder) / int8 + attention / fp32);
}
