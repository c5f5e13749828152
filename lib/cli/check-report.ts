// The Markdown page of `vpsg check --report`. It is meant for a public bug report, so it takes from the facts only
// those that it lists, and any text that vpsg did not write itself goes through `quote`.
import { cpus } from 'node:os';
import { type DeviceChoice, gigabytes } from '../addon/devices.js';
import type { Timings } from '../base/stopwatch.js';
import { catalogueName } from '../models/catalogue.js';
import type { CheckOptions } from './check-child.js';
import { type Failure, type FileFacts, type Run, resultOf } from './check-run.js';
import type { Times } from './check-times.js';
import { conclusionOf, type Outcome } from './check-verdict.js';
import type { EngineFacts, SystemFacts } from './machine.js';
import { type PrivateTexts, redact } from './redaction.js';

export interface ReportFacts {
  system: Pick<SystemFacts, 'version' | 'platform' | 'node' | 'llamaCpp' | 'system' | 'memory'>;
  /** Undefined if the engine did not load. */
  engine?: EngineFacts;
  /** Undefined if the flags were refused. */
  options?: CheckOptions;
  outcome: Outcome;
}

type Quote = (text: string) => string;

const MAX_QUOTE_CHARACTERS = 800;
/** Their messages quote the user's own values and files, or a server's words, which no pattern could be sure to clean. */
const UNQUOTED_ERRORS = /^(INVALID_REQUEST|MODEL_NOT_FOUND|DOWNLOAD_\w+)$/;
/** Options that change the answers or the times, and whose values are never private. */
const PUBLIC_OPTIONS = ['device', 'threads', 'batchSize', 'minImageTokens', 'cacheBytes', 'exactWeights'] as const;
const STAGES = ['input', 'encode', 'prefill', 'answer', 'total'] as const;

/** In a code span, Markdown makes no link, image, mention or HTML of the text. */
function codeSpan(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim();
  const short = line.length > MAX_QUOTE_CHARACTERS ? `${line.slice(0, MAX_QUOTE_CHARACTERS)}...` : line || '?';
  const longestRun = Math.max(0, ...(short.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longestRun + 1);
  return longestRun === 0 ? `${fence}${short}${fence}` : `${fence} ${short} ${fence}`;
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function machineItems({ system, engine }: ReportFacts, quote: Quote): string[] {
  const { version, llamaCpp, node, platform, memory } = system;
  const limit = memory.limitBytes ? `, with a limit of ${gigabytes(memory.limitBytes)}` : '';
  const common = [
    `Versions: vpsg ${version}, llama.cpp ${llamaCpp}, Node ${node}`,
    `System: ${platform}, ${quote(system.system)}`,
    `Memory: ${gigabytes(memory.freeBytes)} free of ${gigabytes(memory.totalBytes)}${limit}`,
  ];
  if (!engine) return [...common, `Processor: ${quote(cpus()[0]?.model ?? '')}`, 'The engine did not list its devices'];
  const { name, variant, threads, cores } = engine.cpu;
  const gpus = engine.gpus.map((gpu) => {
    const room = `${gigabytes(gpu.freeBytes)} free of ${gigabytes(gpu.totalBytes)}`;
    return `GPU: ${quote(gpu.name)} on ${gpu.backend}, ${room}${gpu.driver ? `, driver ${quote(gpu.driver)}` : ''}`;
  });
  return [
    ...common,
    `Processor: ${quote(name)}, variant ${quote(variant ?? '')}, threads ${threads} of ${cores}`,
    ...gpus,
  ];
}

function modelItems({ options, outcome: { run, onCpu } }: ReportFacts, quote: Quote): string[] {
  if (!options) return [];
  const { open, locate } = options;
  const fileItem = (label: string, file: FileFacts | undefined): string[] => {
    if (!file) return [];
    const size = `${(file.bytes / 1e6).toFixed(1)} MB`;
    return [`${label}: ${quote(file.architecture)}, ${size}, in ${file.types.join(', ')}`];
  };
  const profile =
    open.profile === undefined ? "the model's default" : (catalogueName(open.profile) ?? "the user's choice");
  const prompt = Object.keys(locate.prompt ?? {}).length > 0 ? ', with a prompt from flags' : '';
  const budget = run.maxImageTokens ?? onCpu?.maxImageTokens;
  const given = PUBLIC_OPTIONS.filter((name) => open[name] !== undefined).map((name) => `${name} ${open[name]}`);
  return [
    `Model: ${catalogueName(open.model) ?? 'not named here, since it is not from the catalogue'}`,
    ...fileItem('Weights', run.files?.model),
    ...fileItem('Projector', run.files?.projector),
    `Profile: ${profile}${prompt}${budget ? `, at most ${budget} image tokens` : ''}`,
    `Options: ${given.join(', ') || 'the defaults'}`,
  ];
}

function deviceItems(device: DeviceChoice, engine: EngineFacts | undefined, quote: Quote): string[] {
  const { backend, name, passedOver } = device;
  const driver = engine?.gpus.find((gpu) => gpu.backend === backend && gpu.name === name)?.driver;
  return [
    `Ran on ${backend}: ${quote(name)}${driver ? `, driver ${quote(driver)}` : ''}`,
    ...passedOver.map((other) => `Not on ${other.backend}: ${quote(other.reason)}`),
  ];
}

function errorItem({ code, message }: Failure, quote: Quote): string {
  if (UNQUOTED_ERRORS.test(code)) return `Error ${code}. Its message may be private, and went only to the terminal`;
  return `Error ${code}: ${quote(message)}`;
}

function timesTable({ load, firstLook, newPage, samePage }: Times): string {
  const row = (label: string, timings: Partial<Timings> | undefined): string[] => [
    label,
    ...STAGES.map((stage) => timings?.[stage]?.toFixed(0) ?? (stage === 'total' ? 'not measured' : '')),
  ];
  return table(
    ['Milliseconds', 'Input', 'Encode', 'Prefill', 'Answer', 'Total'],
    [
      row('Load', { total: load }),
      row('First look (cold)', firstLook),
      row('A new page (warm)', newPage),
      row('Another target, same page', samePage),
    ],
  );
}

function runBlocks(title: string, run: Run, engine: EngineFacts | undefined, quote: Quote): string[] {
  const { device, failedGpu, error, parts, times } = run;
  const items = [
    ...(failedGpu ? [`Began on ${failedGpu.backend}: ${quote(failedGpu.name)}, which failed at the first look`] : []),
    ...(device ? deviceItems(device, engine, quote) : ['The model did not open']),
    ...(error ? [errorItem(error, quote)] : []),
  ];
  // A finding is made of vpsg's own words and targets, and of numbers.
  const findings = parts.map((finding) => [finding.part, resultOf(finding), finding.detail]);
  return [
    `### ${title}`,
    list(items),
    ...(parts.length > 0 ? [table(['Part', 'Result', 'Detail'], findings)] : []),
    ...(device ? [timesTable(times)] : []),
  ];
}

export function reportPage(facts: ReportFacts, privateTexts: PrivateTexts): string {
  const { engine, options, outcome } = facts;
  const quote: Quote = (text) => codeSpan(redact(text, privateTexts));
  const quickNote = 'This was a quick check, of one page and few targets. It could not time a look at a new page.';
  const blocks = [
    `## vpsg check: ${outcome.verdict}`,
    conclusionOf(outcome, 'The model').join(' '),
    ...(options?.isQuick ? [quickNote] : []),
    list([...machineItems(facts, quote), ...modelItems(facts, quote)]),
    ...runBlocks('The run', outcome.run, engine, quote),
    ...(outcome.onCpu ? runBlocks('Again on the CPU', outcome.onCpu, engine, quote) : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
