// npm run bench: vpsg beside stock llama.cpp. docs/performance.md has the method.
import { cpus } from 'node:os';
import { basename } from 'node:path';
import type { Size } from 'vpsg';
import { DEFAULT_MODEL } from '#lib/models/catalogue.js';
import { check } from '#lib/options/check.js';
import { oneOf } from '#lib/options/kinds.js';
import { timeAborts } from './abort.js';
import { batchSize, device, flags, HELP, positionals, rounds, shape, threads, widthsOptions } from './flags.js';
import { floorOf } from './floor.js';
import { timeFlows } from './flows.js';
import { inputsOf } from './inputs.js';
import { countLazy } from './lazy.js';
import { watchMemory } from './memory.js';
import { type OurRun, runOurs } from './ours.js';
import type { Run, Scene } from './scene.js';
import { loadServer } from './serve.js';
import { SHAPES } from './shapes.js';
import { buildStock, peakRates, runStock } from './stock.js';
import { median, printCounts, printRuns, ratios, seconds } from './table.js';
import { measureTrained } from './trained.js';
import { randomWeights } from './weights.js';
import { measureWidths } from './widths/measure.js';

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
function scenesAt({ width, height }: Size): [Scene, ...Scene[]] {
  if (!flags.model !== !flags.projector) throw new TypeError('--model and --projector go together.');
  const { model, projectors } = flags.model
    ? { model: flags.model, projectors: flags.projector ?? [] }
    : randomWeights(shape);
  const size = flags.quick ? { width: 448, height: 224 } : { width, height };
  return projectors.map((projector) => ({ model, projector, device, threads, batchSize, ...size })) as [Scene];
}

/** A point that stays put when it is zoomed is the cheap case. One that moves is also asked whether it is still there. */
async function defaults(): Promise<void> {
  const stock = flags.stock ?? buildStock(device);
  const profile = flags.model || shape !== '2b' ? undefined : DEFAULT_MODEL;
  const scene = { ...scenesAt({ width: 2560, height: 1440 })[0], profile };
  const inputs = await inputsOf(scene, 2048);
  const budgets = flags.quick ? { maxImageTokens: 64 } : {};
  const [theirs, staying, moving]: [Run[], OurRun[], OurRun[]] = [[], [], []];
  const order = { ...scene, ...budgets, zoom: 'auto', once: true } as const;
  for (let round = 0; round < rounds; round++) {
    staying.push(runOurs({ ...order, answer: inputs.answer }));
    theirs.push(runStock(stock, scene, inputs));
    moving.push(runOurs({ ...order, answer: '199, 199]' }));
  }
  console.log(`${basename(scene.model)} with ${basename(scene.projector)}, ${scene.width}x${scene.height}\n`);
  const ours = {
    [`vpsg, a point that stays put, ${staying[0]?.passes} passes`]: staying,
    [`vpsg, a point that moves, ${moving[0]?.passes} passes`]: moving,
  };
  printRuns({ 'Stock llama.cpp, one pass at 2,048 tokens': theirs, ...ours });
  for (const [name, runs] of Object.entries(ours))
    console.log(`${name}: ${ratios(totals(runs), totals(theirs))} a stock run`);
}

function lazy(): Promise<void> {
  const { cases, model = 'tiny', projector: [projector] = [] } = flags;
  return countLazy(cases, { model, projector, device, threads }, flags.model ? [2048] : [48, 256]);
}

/** A wait's cost is counted in looks, which the tiny model shows as well as a large one, and far sooner. */
function flows(): Promise<void> {
  const { model, projector } =
    flags.shape || flags.model ? scenesAt(SHAPES[shape].screen)[0] : { model: 'tiny', projector: undefined };
  const fullHd = { width: 1920, height: 1080 };
  const sizes = flags.quick ? [fullHd] : [fullHd, { width: 3840, height: 2160 }];
  const opening = { model, projector, device, threads, batchSize };
  return timeFlows({ opening, screenshots: flags.screenshot, sizes, rounds });
}

async function click(): Promise<void> {
  const stock = flags.stock ?? buildStock(device);
  const scene = await fastestForStock(stock, scenesAt(SHAPES[shape].screen));
  const inputs = await inputsOf(scene);
  const order = { ...scene, answer: inputs.answer, guidance: false, zoom: 0 } as const;
  const [theirs, plain, guided]: [Run[], OurRun[], OurRun[]] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    plain.push(runOurs(order));
    theirs.push(runStock(stock, scene, inputs));
    if (!flags.plain) guided.push(runOurs({ ...order, guidance: true }));
  }
  // Only a CPU converts weights.
  const exact = flags.plain || device !== 'cpu' ? [] : [runOurs({ ...order, exactWeights: true, once: true })];

  console.log(`\n${basename(scene.model)} with ${basename(scene.projector)}, ${scene.width}x${scene.height}\n`);
  printRuns({ 'Stock llama.cpp': theirs, 'vpsg, plain': plain, 'vpsg, guided': guided, 'Plain, exactWeights': exact });
  printCounts({
    Plain: plain[0]?.counts,
    'Another target, plain': plain[0]?.secondCounts,
    Guided: guided[0]?.counts,
    'Another target, guided': guided[0]?.secondCounts,
  });
  const second = (runs: OurRun[]): string => seconds(median(runs.map((run) => run.second)));
  console.log(`Plain: ${ratios(totals(theirs), totals(plain))} faster than stock; another target ${second(plain)}`);
  if (!flags.plain) {
    console.log(`Guided: ${ratios(totals(guided), totals(theirs))} a stock run; another target ${second(guided)}`);
  }
  const lateness = Math.max(...[...plain, ...guided].map((run) => run.lateness));
  console.log(`A 10 ms timer was at most ${lateness.toFixed(0)} ms late`);
  const { int8 } = flags.model || device !== 'cpu' ? {} : peakRates(stock, threads);
  if (!int8) return;
  const floor = floorOf(SHAPES[shape], inputs, int8);
  const share = (runs: Run[]): string => `${((100 * floor) / median(totals(runs))).toFixed(0)}%`;
  console.log(`Peak: ${(int8 / 1e9).toFixed(0)} G multiply-adds a second in int8`);
  console.log(`At peak a plain click takes ${seconds(floor)}: vpsg reaches ${share(plain)}, stock ${share(theirs)}\n`);
}

async function large(): Promise<void> {
  const stock = flags.stock ?? buildStock(device);
  const tiny = { model: 'deps/tiny/tiny.gguf', projector: 'deps/tiny/mmproj-tiny.gguf', device, threads };
  const scene = { ...tiny, ...(flags.quick ? { width: 1920, height: 1080 } : { width: 3840, height: 2160 }) };
  const inputs = await inputsOf(scene);
  const [theirs, ours]: [Run[], Run[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(runOurs({ ...scene, answer: inputs.answer, guidance: false, zoom: 0 }));
    theirs.push(runStock(stock, scene, inputs));
  }
  const size = `${scene.width}x${scene.height}`;
  const runs = { [`Stock llama.cpp, ${size}`]: theirs, [`vpsg, ${size}`]: ours };
  if (!flags.quick)
    runs['vpsg, 6016x3384'] = [
      runOurs({ ...tiny, width: 6016, height: 3384, answer: '5999, 3299]', guidance: false, zoom: 0 }),
    ];
  console.log('Tiny model at full size, plain\n');
  printRuns(runs);
  console.log(`${size}: ${ratios(totals(theirs), totals(ours))} faster than stock\n`);
}

if (flags.help) {
  console.log(HELP);
} else {
  const abort = (): Promise<void> => timeAborts(scenesAt(SHAPES[shape].screen)[0]);
  const memory = (): Promise<void> => watchMemory(flags.quick ? 200 : 1000, device);
  const serve = (): Promise<void> => loadServer(flags.quick ? 200 : 2000, { device, threads });
  const trained = (): void => measureTrained(threads);
  const widths = (): Promise<void> => measureWidths(widthsOptions);
  // memory is first, because it measures this very process.
  const parts = { memory, click, defaults, flows, abort, large, serve, lazy, trained, widths };
  const names = Object.keys(parts) as (keyof typeof parts)[];
  const usual = names.filter((name) => name !== 'trained' && name !== 'widths');
  const chosen = positionals.length > 0 ? positionals.map((name) => check('A part', oneOf(names), name)) : usual;
  console.log(`${cpus()[0]?.model}, ${threads} threads, device ${device}, medians of ${rounds}\n`);
  for (const name of names.filter((each) => chosen.includes(each))) await parts[name]();
}
