// One click with vpsg, in a process of its own so that peak memory is its own. ours.ts starts it.
import { type Candidate, type LocateOptions, type Location, Locator, type Sampler } from 'vpsg';
import type { Order, OurRun } from './ours.js';
import { answerFor, screenshot, TARGETS } from './scene.js';

const { width, height, guidance, zoom, ...opening }: Order = JSON.parse(process.argv[2] as string);
const image = await screenshot({ width, height });

const began = performance.now();
const locator = await Locator.open({ maxImageTokens: 32_768, ...opening });
const load = performance.now() - began;

const answer = answerFor({ width: 28 * Math.round(width / 28), height: 28 * Math.round(height / 28) });
const sampler: Sampler = ({ text, candidates }) =>
  candidates.find(({ token }) => token === answer[text.length]) ?? (candidates.at(-1) as Candidate);
const options = { guidance, zoom, sampler } as LocateOptions;

let [lateness, last] = [0, performance.now()];
const timer = setInterval(() => {
  lateness = Math.max(lateness, performance.now() - last - 10);
  last = performance.now();
}, 10);
const locate = (target: string): Promise<Location> => locator.locate(image, target, options);
const [first, second] = [await locate(TARGETS[0]), await locate(TARGETS[1])];
clearInterval(timer);

const peakBytes = 1024 * process.resourceUsage().maxRSS;
const run: OurRun = { load, ...first.timings, peakBytes, second: second.timings.total, lateness };
console.log(JSON.stringify(run));
