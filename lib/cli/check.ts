import { writeFile } from 'node:fs/promises';
import { Option } from 'commander';
import type { Backend } from '../addon/surface.js';
import { oneLine } from '../eval/table.js';
import { locateSettings } from '../options/locate.js';
import { type Device, openSettings } from '../options/open.js';
import type { CheckOptions } from './check-child.js';
import { checkReportFile, privateInputs } from './check-inputs.js';
import { engineFactsInChild, runInChild, STOP_SIGNALS } from './check-parent.js';
import { type ReportFacts, reportPage } from './check-report.js';
import { errorOf, failedParts, failureOf, type Run, resultOf } from './check-run.js';
import { conclusionOf, EXIT_CODES, judge, type Outcome } from './check-verdict.js';
import { type Given, valueFlag } from './flags.js';
import { jsonText } from './json.js';
import { systemFacts } from './machine.js';
import { cacheDirOf, commandWith, locateOptions, MODEL_FLAGS, openOptions, PROMPT_FLAGS } from './options.js';
import { say } from './progress.js';
import { privateTextsHere } from './redaction.js';

type Result = Omit<ReportFacts, 'system'>;

export const checkModel = commandWith('check', [
  new Option('--quick', 'ask for a few targets on one page'),
  valueFlag('--report <FILE>', 'write a Markdown page for a bug report, with no path or name of yours'),
  ...MODEL_FLAGS.options('preload'),
  ...PROMPT_FLAGS.options(),
])
  .summary('say whether a model works with its profile, on this device')
  .description(
    'Runs the model on three pages that come with vpsg, and judges the form of its answers, their range, their aim, ' +
      'and its "not there". After a failure on a GPU it runs again on the CPU, to say which is at fault.',
  )
  .addHelpText(
    'after',
    '\nExits with 0 if locate works, with 1 if the profile or the GPU is at fault, and with 2 after an error.',
  )
  .action(run);

async function runCheck(flags: Given, signal: AbortSignal): Promise<Result> {
  // Guidance would mend no profile, and costs three more prefills.
  const locate = { ...locateOptions(flags), guidance: false };
  // A function cannot be sent to the child, which has its own.
  const { onProgress: _, onWarning: __, ...open } = await openOptions(flags);
  // Bad values are refused here, so that the report lists only values that have been checked.
  locateSettings(locate);
  const { device: asked, threads } = openSettings(open);
  const options: CheckOptions = { open, locate, isQuick: flags.quick === true };
  // Asking a GPU about itself wakes it, which is not worth doing for a run on the CPU that nobody reports.
  const needsFacts = asked !== 'cpu' || flags.report !== undefined;
  const engine = needsFacts ? await engineFactsInChild(threads, signal) : undefined;
  const runOn = (device: Device): Promise<Run> => {
    if (device !== asked) say('the check failed on the GPU. It runs again on the CPU, to see which is at fault.');
    return runInChild({ ...options, open: { ...open, device } }, signal);
  };
  // A driver that crashed when it was asked has a GPU behind it.
  const hasGpu = engine === undefined || engine.gpus.some(({ backend }) => asked === 'auto' || asked === backend);
  return { engine, options, outcome: await judge(asked, hasGpu, runOn) };
}

/** `gpus` are the back ends that have a card. Why one of those was not used is worth telling. */
function runLines({ parts, device, failedGpu, error }: Run, gpus: Backend[] = []): string[] {
  const line = (label: string, text: string): string => oneLine(`${label.padEnd(10)}${text}`);
  const reasons =
    device?.passedOver.filter(({ backend }) => backend === failedGpu?.backend || gpus.includes(backend)) ?? [];
  return [
    ...parts.map((finding) => line(finding.part, `${resultOf(finding).padEnd(9)}${finding.detail}`)),
    ...(error ? [line('error', `${error.message} [${error.code}]`)] : []),
    ...(device ? [line('device', `${device.backend}: ${device.name}`)] : []),
    ...reasons.map(({ backend, reason }) => line('', `not on ${backend}: ${reason}`)),
  ];
}

function outcomeText({ outcome, engine }: Result, model: string): string {
  const gpus = engine?.gpus.map(({ backend }) => backend);
  const { run, onCpu } = outcome;
  const again = onCpu ? ['', 'Again on the CPU:', ...runLines(onCpu)] : [];
  return [...runLines(run, gpus), ...again, '', ...conclusionOf(outcome, oneLine(model))].join('\n');
}

function outcomeJson({ verdict, run, onCpu }: Outcome, { open, isQuick }: CheckOptions): string {
  const fieldsOf = (each: Run): object => {
    const { parts, device, failedGpu, times, error } = each;
    return { failed: failedParts(each), parts, device, failedGpu, times, error };
  };
  // `ok` means that every part works, so a program that tests it before it uses `find` is not misled.
  const ok = verdict === 'works';
  return jsonText({
    model: open.model,
    ok,
    verdict,
    quick: isQuick,
    ...fieldsOf(run),
    onCpu: onCpu && fieldsOf(onCpu),
  });
}

/** It does not throw if the file cannot be written, since that would hide the check's own error. */
async function writeReport(file: string, result: Result, flags: Given): Promise<void> {
  const privateTexts = new Map([...privateTextsHere(cacheDirOf(flags)), ...privateInputs(flags)]);
  const page = reportPage({ ...result, system: await systemFacts(undefined) }, privateTexts);
  try {
    await writeFile(file, page);
    say(`the report is in ${file}`);
  } catch (error) {
    say(`${file} could not be written: ${(error as Error).message} [WRITE_FAILED]`);
    process.exitCode = 2;
  }
}

async function run(flags: Given): Promise<void> {
  const report = flags.report as string | undefined;
  if (report !== undefined) checkReportFile(report, flags);
  // A check that hangs is stopped by hand, and is worth a report too.
  const stop = new AbortController();
  for (const name of STOP_SIGNALS) process.once(name, () => stop.abort(name));
  const result = await runCheck(flags, stop.signal).catch(
    (error): Result => ({ outcome: { verdict: 'error', run: { parts: [], times: {}, error: failureOf(error) } } }),
  );
  const { outcome, options } = result;
  process.exitCode = EXIT_CODES[outcome.verdict];
  // An error with no second run has nothing to show but its message.
  if (options && (outcome.onCpu || !outcome.run.error)) {
    console.log(flags.json ? outcomeJson(outcome, options) : outcomeText(result, String(options.open.model)));
  }
  if (report !== undefined) await writeReport(report, result, flags);
  // A shell stops its script only if the signal itself has ended the process.
  if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason);
  const { error } = outcome.onCpu ?? outcome.run;
  if (error && outcome.verdict === 'error') throw errorOf(error);
}
