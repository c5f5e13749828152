// Turns what was found in a frame's pixels, or why it was not, into the caller's units and words.
import { show, VpsgError } from './base/errors.js';
import { areaOf, type Rectangle } from './base/geometry.js';
import type { Timings } from './base/stopwatch.js';
import type { Question } from './flows/replay/answer.js';
import type { Miss } from './flows/replay/replay.js';
import { DEFAULT_TIMEOUT_MS, type Outcome, type WaitRequest } from './flows/wait.js';
import type { PlacedFrame } from './image/frame.js';
import { pngOfSync } from './image/png.js';
import type { Units } from './image/units.js';
import type { Found, Location } from './search/location.js';

/** The largest changes go into an error's `changed`, and the very largest into its message. */
const MAX_CHANGED = 100;
const MAX_NAMED = 4;

export function locationOf(found: Found, units: Units, timings: Timings): Location {
  const { x, y, corners, inCrop: _, passes, ...rest } = structuredClone(found);
  return {
    ...units.pointOf({ x, y }),
    ...(corners && { box: units.boxOf(corners) }),
    ...rest,
    passes: passes.map((pass) => ({ ...pass, window: units.rectangleOf(pass.window), ...units.pointOf(pass) })),
    timings: { ...timings },
  };
}

function changedIn(placed: PlacedFrame | undefined, changes: Rectangle[] = []): Rectangle[] {
  const largest = changes.toSorted((a, b) => areaOf(b) - areaOf(a)).slice(0, MAX_CHANGED);
  return placed ? largest.map((box) => placed.units.coverOf(box)) : [];
}

function listed(boxes: Rectangle[]): string {
  const named = boxes.slice(0, MAX_NAMED).map((box) => show(box));
  return named.join(', ') + (boxes.length > MAX_NAMED ? ' and more' : '');
}

/** The PNG is made when it is first read, so that an error comes on time and costs nothing if nobody looks. */
function withEvidence(error: VpsgError, placed: PlacedFrame | undefined, changed: Rectangle[] = []): VpsgError {
  if (changed.length > 0) Object.assign(error, { changed });
  if (!placed) return error;
  const { pixels } = placed.frame;
  let png: Buffer | undefined;
  const get = (): Buffer => {
    png ??= pngOfSync(pixels);
    return png;
  };
  return Object.defineProperty(error, 'frame', { get, enumerable: false, configurable: true });
}

function asked({ call, target }: Question): string {
  return `${call} ${show(target)}`;
}

function whyMissed({ recorded, isCarried }: Miss, { frame }: PlacedFrame, changed: Rectangle[]): string {
  if (changed.length > 0) return `The nearest recorded picture differs at ${listed(changed)}.`;
  const picture = recorded[0]?.picture;
  if (!picture) {
    if (isCarried)
      return 'It has a click from a replay file of an earlier release, which the model has yet to confirm.';
    return 'It has none for any picture, with this prompt and threshold.';
  }
  const { width, height } = frame.whole;
  if (recorded.some((each) => each.picture?.width === width && each.picture.height === height)) {
    return 'It has answers for other pictures. Record with replayFrames to be told where they differ.';
  }
  return `The picture is ${width}x${height}, and was ${picture.width}x${picture.height} when it was recorded.`;
}

function missed(miss: Miss, placed: PlacedFrame): string {
  const reason = whyMissed(miss, placed, changedIn(placed, miss.changed));
  return `${miss.folder} has no answer to ${asked(miss.question)} on this picture. ${reason}`;
}

export function replayMiss(miss: Miss, placed: PlacedFrame): VpsgError {
  const error = new VpsgError('REPLAY_MISS', `${missed(miss, placed)} With replayMode 'only' the model is not asked.`);
  return withEvidence(error, placed, changedIn(placed, miss.changed));
}

/** `miss` is undefined for a call with no replay folder. */
export function modelNeeded(placed: PlacedFrame, miss: Miss | undefined): VpsgError {
  const advice = "This call needs a model, and the locator has none. Name one, as in Locator.open({ model: 'tiny' }).";
  return new VpsgError('MODEL_NEEDED', miss ? `${missed(miss, placed)} ${advice}` : advice);
}

export function callTimeout(timeout: number | undefined, placed: PlacedFrame | undefined): VpsgError {
  return withEvidence(new VpsgError('TIMEOUT', `The call did not finish within ${timeout} ms.`), placed);
}

function whyTimedOut({ state, isBlank }: Outcome, changed: Rectangle[]): string {
  if (isBlank) return 'The picture is blank, which counts as gone only once it has stood for 3 s: raise timeout.';
  if (state === undefined) return 'No frame was captured and looked at in that time: raise timeout.';
  if (state === 'unstable') {
    if (changed.length === 0) return 'It was seen, but no later capture had confirmed it: raise timeout.';
    return `It was seen, but the screen kept changing at ${listed(changed)}. If that does not matter, put it in ignore.`;
  }
  const seen = state === 'found' ? 'It was still there at the last look.' : 'It was not there at the last look.';
  return changed.length === 0 ? seen : `${seen} The screen has changed since, at ${listed(changed)}.`;
}

export function waitFailure(outcome: Outcome, { until, target, settings, replay, withModel }: WaitRequest): VpsgError {
  const { state, last, miss } = outcome;
  if (miss && last && settings.replayMode === 'only') return replayMiss(miss, last);
  if (last && !withModel && (miss || !replay)) return modelNeeded(last, miss);
  const { timeout = DEFAULT_TIMEOUT_MS } = settings;
  const changed = changedIn(last, outcome.changed);
  const failed = until === 'absent' ? 'go' : state === 'unstable' ? 'stand still' : 'appear';
  const hung = outcome.isCapturing ? ' The last capture had not returned.' : '';
  const message = `${show(target)} did not ${failed} within ${timeout} ms. ${whyTimedOut(outcome, changed)}${hung}`;
  const error = new VpsgError('TIMEOUT', message);
  if (state) Object.assign(error, { state: state === 'found' ? 'present' : state });
  return withEvidence(error, last, changed);
}
