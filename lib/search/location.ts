import type { Point, Rectangle, Size } from '../base/geometry.js';
import type { Timings } from '../base/stopwatch.js';
import type { Answer } from '../guidance/algorithm.js';

export interface Pass extends Point {
  /** The part of the image that the model was shown, in the same units as the point. */
  window: Rectangle;
  /** The model did not see the target in this window, so the point of the pass before stands. */
  lost?: true;
}

/** `x` and `y` are whole pixels of the image as it was given, or whole units of its `bounds`, and inside it. */
export interface Location extends Point {
  /** From a model that answers with a box, in the same units. The point is its centre. */
  box?: Rectangle;
  /** From 0 to 1. It ranks answers, and is not a calibrated probability. */
  confidence: number;
  /** From every call that can say "not there": the share of yes in the look that gave the point. */
  presence?: number;
  /** It came from the `replay` folder, and so has no passes or steps. */
  replayed?: boolean;
  /** The size at which the model saw the image. */
  view: Size;
  passes: Pass[];
  /** The choices of the pass that gave the point. A token that was the only one allowed has no step. */
  steps: Answer['steps'];
  timings: Timings;
}

/** A location as the searches give it: in the frame's pixels, and unrounded. */
export interface Found extends Omit<Location, 'box' | 'timings'> {
  /** Of the model's box. */
  corners?: [Point, Point];
  /** Only a look at a crop showed the target, so a look at the whole frame cannot tell that it has gone. */
  inCrop?: boolean;
}

/** The answer to `ask`. */
export interface Reply {
  /** Whether `probability` reaches `threshold`. */
  yes: boolean;
  /** The share of yes in yes and no together. */
  probability: number;
  /** It came from the `replay` folder. */
  replayed?: boolean;
}
