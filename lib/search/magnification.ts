// How large a closer look or a tile is, as a window of the image and as a view, so that it shows more than the look before.
import type { Size } from '../base/geometry.js';
import { viewOf } from '../image/scaling.js';
import type { Profile } from '../models/profiles.js';

/** The published gains of a zoom are for this much or more. */
const TARGET_MAGNIFICATION = 2;
/** Rounding a window to whole pixels may bring its magnification down to this, and no further. */
const MIN_MAGNIFICATION = 1.8;
/** Of each side. Tiles overlap by a tenth, so a target that is too small for the whole lies uncut in one of them. */
const TILE_SHARE = 0.55;
/** Absorbs the error of dividing by 1.8, which would otherwise cost a window a pixel. */
const ROUNDING_SLACK = 1e-9;

/** What a look shows, in the image's pixels, and the size at which the model sees that. */
export interface Sizes {
  window: Size;
  view: Size;
}

type Budgets = Pick<Profile, 'maxImageTokens' | 'minImageTokens' | 'zoomImageTokens'>;

function bySide(length: (side: keyof Size) => number): Size {
  return { width: length('width'), height: length('height') };
}

/** The longest side of a window that `view` still magnifies enough. */
function longestSide(last: Sizes, view: Size, side: keyof Size): number {
  const exact = (last.window[side] * view[side]) / (last.view[side] * MIN_MAGNIFICATION);
  return Math.floor(exact + ROUNDING_SLACK);
}

/** The image tokens of a look at a small part of a frame. */
export function closerBudgetOf({ zoomImageTokens, maxImageTokens }: Budgets): number {
  return zoomImageTokens ?? maxImageTokens;
}

export function firstViewOf(window: Size, cell: number, { maxImageTokens, minImageTokens }: Budgets): Size {
  return viewOf(window, cell, maxImageTokens, minImageTokens);
}

/**
 * A closer look fills its budget, or with none has the size of `firstView`. Its window is as much as that view can
 * magnify twice, and never more than half of the last one.
 */
export function closerSizes(last: Sizes, firstView: Size, cell: number, { zoomImageTokens }: Budgets): Sizes {
  const half = bySide((side) => Math.ceil(last.window[side] / TARGET_MAGNIFICATION));
  const view = zoomImageTokens ? viewOf(half, cell, zoomImageTokens, zoomImageTokens) : firstView;
  const window = bySide((side) => {
    const ideal = Math.ceil((last.window[side] * view[side]) / (last.view[side] * TARGET_MAGNIFICATION));
    return Math.max(1, Math.min(ideal, half[side], longestSide(last, view, side)));
  });
  return { window, view };
}

/**
 * Four tiles must cover the look that they divide, so their windows cannot shrink to suit a small budget. They take
 * that look's view instead, unless the budget of closer looks gives a larger one.
 */
export function tileSizes(divided: Sizes, cell: number, { zoomImageTokens }: Budgets): Sizes {
  const window = bySide((side) => {
    const usual = Math.min(Math.ceil(divided.window[side] * TILE_SHARE), longestSide(divided, divided.view, side));
    return Math.max(usual, Math.ceil(divided.window[side] / 2));
  });
  const own = zoomImageTokens ? viewOf(window, cell, zoomImageTokens, zoomImageTokens) : divided.view;
  const isLarger = own.width >= divided.view.width && own.height >= divided.view.height;
  return { window, view: isLarger ? own : divided.view };
}
