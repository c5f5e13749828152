// Among twins a model may point between two, or take x from one and y from another. A look at one alone settles it.
import { centreOf, moved, type Rectangle, type Size } from '../base/geometry.js';
import { cut, paint, wholeOf } from '../image/colours.js';
import { type Pixels, rowOf } from '../image/pixels.js';
import { viewOf } from '../image/scaling.js';
import { stretch } from '../image/view.js';
import type { Call } from './call.js';
import { Look } from './look.js';
import { closerBudgetOf } from './magnification.js';
import { sharesOrNot } from './presence.js';
import { windowAt } from './windows.js';

const SCREEN_SHAPE: Size = { width: 1600, height: 900 };

export interface Isolated {
  box: Rectangle;
  /** The colour of the otherwise empty screen. */
  background: number;
  /** A part of `box` that is painted over. */
  erased?: { box: Rectangle; colour: number } | undefined;
}

/**
 * Whether the model takes a part of the frame for the target. It is shown unscaled, at the budget of a closer look,
 * and always in the middle, so that exact twins share one encode.
 */
export async function passesAlone(call: Call, target: string, { box, background, erased }: Isolated): Promise<boolean> {
  const { frame, family, profile, settings } = call;
  const budget = closerBudgetOf(profile);
  const size = viewOf(SCREEN_SHAPE, family.cell, budget, budget);
  const shown = windowAt(centreOf(box), size, box);
  const piece = cut(frame.pixels, shown);
  if (erased) paint(piece, moved(erased.box, { x: -shown.x, y: -shown.y }), erased.colour);

  const screen: Pixels = { ...size, data: new Uint8Array(3 * size.width * size.height), stride: 3 * size.width };
  paint(screen, wholeOf(screen), background);
  const place = windowAt(centreOf(wholeOf(screen)), shown, wholeOf(screen));
  for (let y = 0; y < piece.height; y++) screen.data.set(rowOf(piece, y), (place.y + y) * screen.stride + 3 * place.x);

  const look = Look.atView(call, shown, await stretch(screen, wholeOf(screen), size, family.cell));
  // A model that cannot say yes or no has its point believed.
  const [share = 1] = await sharesOrNot(look, [target]);
  return share >= settings.threshold;
}
