// The process in which `vpsg check` runs native code. It takes one request from check-parent.ts.
import { binding } from '../addon/binding.js';
import { hostInProcess } from '../addon/host.js';
import { groupBy } from '../base/group-by.js';
import { Runtime } from '../engine/runtime.js';
import { observe, type TaskTime, tasksFor } from '../eval/checkup.js';
import { diagnosisOf, type Observation } from '../eval/diagnosis.js';
import { ownProfile } from '../models/choice.js';
import { filesOf } from '../models/files.js';
import { readGguf } from '../models/gguf.js';
import { type LocateOptions, type LocateSettings, locateSettings } from '../options/locate.js';
import { type OpenOptions, type OpenSettings, openSettings, type Progress } from '../options/open.js';
import { type FileFacts, failureOf, type Run } from './check-run.js';
import { lookTimes, millisecondsLeft } from './check-times.js';
import { type EngineFacts, engineFacts } from './machine.js';

export interface CheckOptions {
  open: Omit<OpenOptions, 'onProgress' | 'onWarning'>;
  locate: LocateOptions;
  isQuick: boolean;
}

export type Request = { kind: 'facts'; threads: number | undefined } | { kind: 'check'; options: CheckOptions };

export type Message =
  | { kind: 'facts'; facts: EngineFacts }
  | { kind: 'download'; progress: Progress }
  | { kind: 'warning'; warning: string }
  | { kind: 'progress'; done: number; total: number; millisecondsLeft?: number }
  /** Each fact is sent as soon as it is known, since the next step may end the process. */
  | { kind: 'update'; run: Partial<Run> };

function send(message: Message): Promise<void> {
  return new Promise((resolve) => process.send?.(message, () => resolve()));
}

function update(run: Partial<Run>): Promise<void> {
  return send({ kind: 'update', run });
}

/** Returns undefined for a file that cannot be read, whose error comes when the model is opened. */
async function fileFacts(file: string | undefined): Promise<FileFacts | undefined> {
  const gguf = file && (await readGguf(file, hostInProcess()).catch(() => undefined));
  if (!gguf) return undefined;
  const byCount = [...groupBy(gguf.types, (type) => type)].sort(([, a], [, b]) => b.length - a.length);
  const architecture = gguf.values['clip.projector_type'] ?? gguf.values['general.architecture'] ?? 'unknown';
  return { architecture, types: byCount.map(([type]) => type.toUpperCase()), bytes: gguf.bytes };
}

/** Downloads the files ahead of `Runtime.open`, so that the download does not count as loading. */
async function fetchFiles(opening: OpenSettings): Promise<void> {
  // Neither a missing engine nor a bad profile is worth gigabytes.
  binding();
  const fetch = filesOf(opening);
  await ownProfile(opening.profile);
  const { model, projector } = await fetch();
  await update({ files: { model: await fileFacts(model), projector: await fileFacts(projector) } });
}

async function runTasks(runtime: Runtime, settings: LocateSettings, isQuick: boolean, load: number): Promise<void> {
  const opened = runtime.device;
  // Under `auto`, a GPU that fails the first call is replaced in the middle of it.
  const hasFallenBack = (): boolean => runtime.device.backend !== opened.backend || runtime.device.name !== opened.name;
  const tasks = await tasksFor(runtime.pair.isTiny, isQuick);
  const observations: Observation[] = [];
  const done: TaskTime[] = [];
  const updateRun = (): Promise<void> => {
    const { device } = runtime;
    const times = lookTimes(tasks, done);
    if (!hasFallenBack()) return update({ device, times: { load, ...times } });
    // The load was on another device, and the first look includes its failure and a second load.
    const failedGpu = { backend: opened.backend, name: opened.name };
    return update({ device, failedGpu, times: { ...times, firstLook: undefined } });
  };
  await updateRun();
  await send({ kind: 'progress', done: 0, total: tasks.length });
  for (const task of tasks) {
    try {
      const { observation, time } = await observe(runtime, settings, task);
      observations.push(observation);
      done.push(time);
    } finally {
      await updateRun();
    }
    const left = millisecondsLeft(tasks, done);
    await send({ kind: 'progress', done: done.length, total: tasks.length, millisecondsLeft: left });
  }
  await update({ parts: diagnosisOf(observations) });
}

async function check({ open, locate, isQuick }: CheckOptions): Promise<void> {
  const settings = locateSettings(locate);
  const opening = openSettings({
    ...open,
    onProgress: (progress: Progress) => void send({ kind: 'download', progress }),
    onWarning: (warning: string) => void send({ kind: 'warning', warning }),
  });
  await fetchFiles(opening);
  const began = performance.now();
  const runtime = await Runtime.open(opening, hostInProcess);
  const load = performance.now() - began;
  try {
    await update({ maxImageTokens: runtime.profile.maxImageTokens });
    await runTasks(runtime, settings, isQuick, load);
  } finally {
    await runtime.close();
  }
}

// A parent that was killed must not leave a model running.
process.on('disconnect', () => process.exit());

process.once('message', async (request: Request) => {
  try {
    if (request.kind === 'facts') await send({ kind: 'facts', facts: await engineFacts(request.threads) });
    else await check(request.options);
  } catch (error) {
    await update({ error: failureOf(error) });
  }
  process.exit();
});
