// One click with vpsg, in a process of its own so that peak memory is its own. ours.ts starts it.
import { type Candidate, type Location, Locator, type Sampler } from 'vpsg';
import { viewOf } from '#lib/image/geometry.js';
import type { Order, OurRun } from './ours.js';
import { answerFor, screenshot, TARGETS } from './scene.js';

const { width, height, guidance, zoom, once, ...opening }: Order = JSON.parse(process.argv[2] as string);
const image = await screenshot({ width, height });

const began = performance.now();
const locator = await Locator.open({ maxImageTokens: 32_768, ...opening });
const load = performance.now() - began;

const answer = answerFor(viewOf({ width, height }, 28, opening.maxImageTokens ?? 32_768));
const sampler: Sampler = ({ text, candidates }) =>
  candidates.find(({ token }) => token === answer[text.length]) ?? (candidates.at(-1) as Candidate);
const options = { guidance, zoom, sampler };

let [lateness, last] = [0, performance.now()];
const timer = setInterval(() => {
  lateness = Math.max(lateness, performance.now() - last - 10);
  last = performance.now();
}, 10);
const locate = (target: string): Promise<Location> => locator.locate(image, target, options);
const first = await locate(TARGETS[0]);
const second = once ? Number.NaN : (await locate(TARGETS[1])).timings.total;
clearInterval(timer);

const peakBytes = 1024 * process.resourceUsage().maxRSS;
const run: OurRun = { load, ...first.timings, peakBytes, second, passes: first.passes.length, lateness };
console.log(JSON.stringify(run));
