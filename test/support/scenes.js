import { flat } from './tiny.js';

export const COLOURS = { red: [220, 53, 69], green: [25, 135, 84], blue: [13, 110, 253] };

/** A white screen with plain buttons, given as { red: [left, top, right, bottom] }. */
export function scene(width, height, buttons = {}) {
  const image = flat(width, height, 255);
  for (const [colour, [left, top, right, bottom]] of Object.entries(buttons)) {
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) image.data.set(COLOURS[colour], 3 * (y * width + x));
    }
  }
  return image;
}

/** A sampler that spells out an answer for each pass. */
export const byPass =
  (...answers) =>
  ({ pass, text, candidates }) =>
    candidates.find(({ token }) => token === answers[pass][text.length]);
