// The benchmark's command line, read and checked.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { check } from '#lib/options/check.js';
import { integer, oneOf } from '#lib/options/kinds.js';
import { SHAPES, type ShapeName } from './shapes.js';
import { MODEL_TYPES, PROJECTOR_TYPES, WIDTHS, type WidthName } from './widths/files.js';
import type { WidthsOptions } from './widths/measure.js';

const WIDTH_NAMES = Object.keys(WIDTHS) as WidthName[];
const PAGES = ['deps/pages/files.png', 'deps/pages/mail.png', 'deps/pages/settings.png', 'examples/page.png'];

export const HELP = `Usage: npm run bench -- [PART...] [flags]

  click     one screenshot with --shape or --model: plain, guided and a second target
  defaults  that model with the default options, on a screenshot large enough to be zoomed, beside one pass of stock
  flows     what a replay takes, how long it holds the main thread, and what a wait costs in looks of the tiny model,
            --shape or --model; on a busy page at 1080p and 4K, which needs Chromium (CHROMIUM names it)
  abort     how soon that model stops
  large     the tiny model on 4K and 6K screenshots at full size; stock needs 14 GB for 4K
  memory    1,000 calls of the tiny model
  serve     2,000 requests from 32 clients to vpsg serve with the tiny model, and what HTTP adds to a call
  lazy      how often lazy guidance runs the shuffled routes, with the tiny model or --model
  trained   our kernels' error beside ggml's on SmolVLM and SmolLM2, which it downloads (0.8 GB);
            needs a python3 with torch, transformers and pillow
  widths    our error against Transformers, by default and with exactWeights, on random models of the real widths
            and a few layers, which it keeps in bench/build/widths (about 3 GB each); needs a C++ compiler and a
            python3 with torch, transformers 5.27, pillow and sentencepiece
  With none named, all but trained and widths run.

  --quick             smaller views, fewer calls and one round
  --shape NAME        random weights for Qwen3-VL (2b, the default, 4b or 8b), Qwen2.5-VL (3b or 7b) or Qwen3.5 (0.8b)
  --model PATH        a GGUF in place of random weights, on the screenshot of --shape
  --projector PATH    its mmproj; give several, and the one that stock runs fastest is used
  --device NAME       cpu (default), cuda, metal or vulkan
  --threads N         default: every core, up to 16
  --batch-size N      for both sides; default: each side's own
  --stock FOLDER      a build of bench/stock to use, in place of one for this machine
  --plain             no guided or exactWeights runs in click, and no exactWeights runs in widths
  --cases FILE        annotations for lazy, with a folder images/ beside them
  --screenshot PATH   for flows and widths, in place of our own pages; give several, and widths pools their errors
  --rounds N          default 3

Flags of widths:
  --widths A,B           default: ${WIDTH_NAMES.join(',')}
  --model-type TYPE      ${MODEL_TYPES.join(', ')}; default Q4_K_M
  --projector-type TYPE  ${PROJECTOR_TYPES.join(', ')}; default Q8_0
  --shuffled             also compare a route with shuffled positions`;

export const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: 'boolean' },
    plain: { type: 'boolean', default: false },
    shape: { type: 'string' },
    stock: { type: 'string' },
    'batch-size': { type: 'string' },
    model: { type: 'string' },
    projector: { type: 'string', multiple: true },
    device: { type: 'string', default: 'cpu' },
    threads: { type: 'string', default: String(Math.min(16, availableParallelism())) },
    rounds: { type: 'string' },
    cases: { type: 'string', default: 'test/fixtures/pages/cases.json' },
    widths: { type: 'string', default: WIDTH_NAMES.join(',') },
    'model-type': { type: 'string', default: 'Q4_K_M' },
    'projector-type': { type: 'string', default: 'Q8_0' },
    screenshot: { type: 'string', multiple: true },
    shuffled: { type: 'boolean', default: false },
    help: { type: 'boolean', short: 'h' },
  },
});
export const device = check('--device', oneOf(['cpu', 'cuda', 'metal', 'vulkan']), flags.device);
export const threads = check('--threads', integer(1, availableParallelism()), Number(flags.threads));
export const rounds = check('--rounds', integer(1, 100), Number(flags.rounds ?? (flags.quick ? 1 : 3)));
export const shape = check('--shape', oneOf(Object.keys(SHAPES) as ShapeName[]), flags.shape?.toLowerCase() ?? '2b');
export const batchSize = flags['batch-size']
  ? check('--batch-size', integer(1, 32_768), Number(flags['batch-size']))
  : undefined;

export const widthsOptions: WidthsOptions = {
  widths: flags.widths.split(',').map((name) => check('--widths', oneOf(WIDTH_NAMES), name.toLowerCase())),
  modelType: check('--model-type', oneOf(MODEL_TYPES), flags['model-type'].toUpperCase()),
  projectorType: check('--projector-type', oneOf(PROJECTOR_TYPES), flags['projector-type'].toUpperCase()),
  screenshots: flags.screenshot ?? (flags.quick ? PAGES.slice(0, 1) : PAGES),
  shuffled: flags.shuffled,
  plain: flags.plain,
  device,
  threads,
  batchSize,
};
