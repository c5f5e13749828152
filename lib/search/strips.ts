// A full-page capture or a row of monitors would be squashed past reading, so it is shown a screenful at a time.
import type { Rectangle } from '../base/geometry.js';
import { cellsIn, isHardlyShrunk } from '../image/scaling.js';
import type { Call } from './call.js';

/** Past this ratio of its sides, and this many pixels, an area is longer than one screen. */
const [LONGEST_SHAPE, LONGEST_SIDE] = [3, 2048];
/** The least of a strip's length that it shares with the next, so that a target lies uncut in one of them. */
const OVERLAP = 0.2;

/** In reading order. An area of an ordinary shape, or one that the model sees well enough, is its own one strip. */
export function stripsOf({ area: window, family: { cell }, profile, settings, warn }: Call): Rectangle[] {
  const [axis, side] = window.width > window.height ? (['x', 'width'] as const) : (['y', 'height'] as const);
  const [long, short] = [window[side], Math.min(window.width, window.height)];
  const isOneScreen = long <= LONGEST_SHAPE * short || long <= LONGEST_SIDE;
  if (isOneScreen || isHardlyShrunk(window, cell, profile.maxImageTokens)) return [window];
  if (settings.zoom === 0) {
    warn(
      `With zoom: 0 this image of ${window.width}x${window.height} is squashed into one view. Leave zoom at 'auto' ` +
        'to have it read in strips, or give a region.',
    );
    return [window];
  }
  const budgets = cellsIn(window, cell) / profile.maxImageTokens;
  // A strip of a thin area grows until it fills the budget, which keeps the cost in step with the area.
  const length = Math.ceil(Math.max(axis === 'x' ? (short * 16) / 9 : short, long / budgets));
  const steps = Math.ceil((long - length) / (length * (1 - OVERLAP)));
  return Array.from({ length: steps + 1 }, (_, i) => ({
    ...window,
    [axis]: window[axis] + Math.round((i * (long - length)) / steps),
    [side]: length,
  }));
}
