// npm run bench: vpsg beside stock llama.cpp. docs/performance.md has the method.
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { integer, oneOf } from '#lib/arguments.js';
import { timeAborts } from './abort.js';
import { floorOf } from './floor.js';
import { inputsOf } from './inputs.js';
import { countLazy } from './lazy.js';
import { watchMemory } from './memory.js';
import { type OurRun, runOurs } from './ours.js';
import { QWEN_3B } from './random-model.js';
import type { Run, Scene } from './scene.js';
import { buildStock, peakRates, runStock } from './stock.js';
import { median, printRuns, ratios, seconds } from './table.js';
import { random3b } from './weights.js';

const HELP = `Usage: npm run bench -- [PART...] [flags]

  click     one screenshot with the 3B shape or --model: plain, guided and a second target
  defaults  that model with the default options, on a screenshot large enough to be zoomed
  abort     how soon that model stops
  large     the tiny model on 4K and 6K screenshots at full size; stock needs 14 GB for 4K
  memory    1,000 calls of the tiny model
  lazy      how often lazy guidance runs the shuffled routes, with the tiny model or --model
  With none named, all run.

  --quick             smaller views, fewer calls and one round
  --model PATH        a real Qwen2.5-VL GGUF, in place of random weights
  --projector PATH    its mmproj; give several, and the one that stock runs fastest is used
  --device NAME       cpu (default), cuda, metal or vulkan
  --threads N         default: every core, up to 16
  --cases FILE        annotations for lazy, with a folder images/ beside them
  --rounds N          default 3`;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    model: { type: 'string' },
    projector: { type: 'string', multiple: true },
    device: { type: 'string', default: 'cpu' },
    threads: { type: 'string', default: String(Math.min(16, availableParallelism())) },
    rounds: { type: 'string' },
    cases: { type: 'string', default: 'test/fixtures/pages/cases.json' },
    help: { type: 'boolean', short: 'h' },
  },
});
const device = oneOf('--device', flags.device, ['cpu', 'cuda', 'metal', 'vulkan']);
const threads = integer('--threads', Number(flags.threads), 1, availableParallelism());
const rounds = integer('--rounds', Number(flags.rounds ?? (flags.quick ? 1 : 3)), 1, 100);
const totals = (runs: Run[]): number[] => runs.map(({ total }) => total);

async function fastestForStock(stock: string, scenes: Scene[]): Promise<Scene> {
  const times: number[] = [];
  for (const scene of scenes.length > 1 ? scenes : []) {
    times.push(runStock(stock, scene, await inputsOf(scene)).encode);
    console.log(`Stock encodes with ${basename(scene.projector)} in ${seconds(times.at(-1) as number)}.`);
  }
  return scenes[Math.max(0, times.indexOf(Math.min(...times)))] as Scene;
}

/** One for each projector. */
function scenesAt(width: number, height: number): [Scene, ...Scene[]] {
  if (!flags.model !== !flags.projector) throw new TypeError('--model and --projector go together.');
  const { model, projectors } = flags.model ? { model: flags.model, projectors: flags.projector ?? [] } : random3b();
  const size = flags.quick ? { width: 448, height: 252 } : { width, height };
  return projectors.map((projector) => ({ model, projector, device, threads, ...size })) as [Scene];
}

function defaults(): void {
  const [scene] = scenesAt(2560, 1440);
  const run = runOurs({ ...scene, guidance: true, zoom: 'auto', maxImageTokens: flags.quick ? 64 : 2048, once: true });
  console.log(`Default options, ${scene.width}x${scene.height}, ${run.passes} passes, one run\n`);
  printRuns({ vpsg: [run] });
}

function lazy(): Promise<void> {
  const { cases, model = 'tiny', projector: [projector] = [] } = flags;
  return countLazy(cases, { model, projector, device, threads }, flags.model ? [2048] : [48, 256]);
}

async function click(): Promise<void> {
  const stock = buildStock(device);
  const scene = await fastestForStock(stock, scenesAt(1288, 728));
  const inputs = await inputsOf(scene);
  const [theirs, plain, guided]: [Run[], OurRun[], OurRun[]] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    plain.push(runOurs({ ...scene, guidance: false, zoom: 0 }));
    theirs.push(runStock(stock, scene, inputs));
    guided.push(runOurs({ ...scene, guidance: true, zoom: 0 }));
  }
  const exact = [runOurs({ ...scene, guidance: false, zoom: 0, exactWeights: true })];

  console.log(`\n${basename(scene.model)} with ${basename(scene.projector)}, ${scene.width}x${scene.height}\n`);
  printRuns({ 'Stock llama.cpp': theirs, 'vpsg, plain': plain, 'vpsg, guided': guided, 'Plain, exactWeights': exact });
  const fourRuns = totals(theirs).map((total) => 4 * total);
  const second = guided.map((run) => run.second);
  console.log(`Plain: ${ratios(totals(theirs), totals(plain))} faster than stock`);
  console.log(`Guided: ${ratios(fourRuns, totals(guided))} faster than four stock runs`);
  console.log(`A second target, guided: ${seconds(median(second))}, ${ratios(totals(guided), second)} faster`);
  console.log(`A 10 ms timer was at most ${Math.max(...guided.map((run) => run.lateness)).toFixed(0)} ms late`);
  const { fp32, int8 } = peakRates(stock, threads);
  if (flags.model || device !== 'cpu' || !fp32 || !int8) return;
  const floor = floorOf(QWEN_3B, inputs, fp32, int8);
  const share = (runs: Run[]): string => `${((100 * floor) / median(totals(runs))).toFixed(0)}%`;
  console.log(`Peak: ${(int8 / 1e9).toFixed(0)} G multiply-adds a second in int8, ${(fp32 / 1e9).toFixed(0)} in fp32`);
  console.log(`At peak a plain click takes ${seconds(floor)}: vpsg reaches ${share(plain)}, stock ${share(theirs)}\n`);
}

async function large(): Promise<void> {
  const stock = buildStock(device);
  const tiny = { model: 'deps/tiny/tiny.gguf', projector: 'deps/tiny/mmproj-tiny.gguf', device, threads };
  const scene = { ...tiny, ...(flags.quick ? { width: 1920, height: 1080 } : { width: 3840, height: 2160 }) };
  const inputs = await inputsOf(scene);
  const [theirs, ours]: [Run[], Run[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(runOurs({ ...scene, guidance: false, zoom: 0 }));
    theirs.push(runStock(stock, scene, inputs));
  }
  const size = `${scene.width}x${scene.height}`;
  const runs = { [`Stock llama.cpp, ${size}`]: theirs, [`vpsg, ${size}`]: ours };
  if (!flags.quick)
    runs['vpsg, 6016x3384'] = [runOurs({ ...tiny, width: 6016, height: 3384, guidance: false, zoom: 0 })];
  console.log('Tiny model at full size, plain\n');
  printRuns(runs);
  console.log(`${size}: ${ratios(totals(theirs), totals(ours))} faster than stock\n`);
}

if (flags.help) {
  console.log(HELP);
} else {
  const abort = (): Promise<void> => timeAborts(scenesAt(1280, 720)[0]);
  const memory = (): Promise<void> => watchMemory(flags.quick ? 200 : 1000, device);
  // memory is first, because it measures this very process.
  const parts = { memory, click, defaults, abort, large, lazy };
  const names = Object.keys(parts) as (keyof typeof parts)[];
  const chosen = positionals.length > 0 ? positionals.map((name) => oneOf('A part', name, names)) : names;
  console.log(`${cpus()[0]?.model}, ${threads} threads, device ${device}, medians of ${rounds}\n`);
  for (const name of names.filter((each) => chosen.includes(each))) await parts[name]();
}
