import type { Rectangle } from '../base/geometry.js';
import { onceEach } from '../base/once.js';
import { Stopwatch } from '../base/stopwatch.js';
import type { Engine } from '../engine/engine.js';
import type { Runtime } from '../engine/runtime.js';
import type { Frame } from '../image/frame.js';
import type { Turns } from '../models/chat.js';
import type { Family } from '../models/families.js';
import { extended, type Profile } from '../models/profiles.js';
import { promptWarnings } from '../models/prompt.js';
import type { LocateSettings } from '../options/locate.js';

/** What one search of one frame works with. Every place, those that `onProgress` hears too, is in the frame's pixels. */
export interface Call {
  engine: Engine;
  family: Family;
  /** With the call's own prompt. */
  profile: Profile;
  turns: Turns;
  settings: LocateSettings;
  frame: Frame;
  /** The part of the frame that is searched: all of it, or one strip, tile or crop. */
  area: Rectangle;
  signal: AbortSignal;
  stopwatch: Stopwatch;
  /** The looks that the model has been given so far. */
  looks: { count: number };
  /** Says each message once. */
  warn(message: string): void;
}

/** A runtime takes one call at a time. `stopwatch` has been running since the call's turn came. */
export async function runCall<T>(
  runtime: Runtime,
  frame: Frame,
  settings: LocateSettings,
  work: (call: Call) => Promise<T>,
  stopwatch = new Stopwatch(),
): Promise<T> {
  const { signal = new AbortController().signal } = settings;
  stopwatch.lap('input');
  await runtime.engine(signal);
  stopwatch.skip();
  const profile = extended(runtime.profile, { prompt: settings.prompt });
  const warn = onceEach(runtime.settings.onWarning);
  for (const warning of promptWarnings(profile.prompt)) warn(warning);
  const shared = { family: runtime.pair.family, profile, turns: runtime.chat.turnsOf(profile), settings, signal };
  return runtime.use(signal, (engine) =>
    work({ ...shared, engine, frame, area: frame.whole, stopwatch, looks: { count: 0 }, warn }),
  );
}
