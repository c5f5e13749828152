// Whether a model works, and if it does not, whether its profile or the GPU is at fault.
import type { Device } from '../options/open.js';
import { type Failure, failedParts, type Run } from './check-run.js';

/** What one run shows, from the worst to the best. */
const GRADES = ['error', 'broken', 'locate-only', 'works'] as const;
type Grade = (typeof GRADES)[number];

export type Verdict = Grade | 'gpu-fault';

export interface Outcome {
  verdict: Verdict;
  /** On the device that was asked for. */
  run: Run;
  /** After a failure on a GPU. */
  onCpu?: Run;
}

export const EXIT_CODES: Record<Verdict, number> = { works: 0, 'locate-only': 0, broken: 1, 'gpu-fault': 1, error: 2 };

/**
 * A named GPU that is there and yet unavailable has failed its trial. llama.cpp does not say whether a load failed
 * through the file or the device, and either is MODEL_INVALID.
 */
const DEVICE_FAULTS: Failure['code'][] = [
  'DEVICE_UNAVAILABLE',
  'ENGINE_CRASHED',
  'ENGINE_FAILED',
  'MODEL_INVALID',
  'NOT_FINITE',
  'OUT_OF_MEMORY',
];

function gradeOf(run: Run): Grade {
  if (run.error) return 'error';
  if (failedParts(run).some((part) => part !== 'not there')) return 'broken';
  return run.parts.every(({ ok }) => ok) ? 'works' : 'locate-only';
}

function isBetter(grade: Grade, than: Grade): boolean {
  return GRADES.indexOf(grade) > GRADES.indexOf(than);
}

function hasFailedOnGpu(run: Run, asked: Device, hasGpu: boolean): boolean {
  const { device, error } = run;
  const hasFailed = error ? DEVICE_FAULTS.includes(error.code) : failedParts(run).length > 0;
  if (!hasFailed) return false;
  if (device) return device.backend !== 'cpu';
  if (asked === 'cpu' || !hasGpu) return false;
  // The model did not open. `auto` has then tried the CPU too, unless the process ended before it could.
  return asked !== 'auto' || error?.code === 'ENGINE_CRASHED';
}

function verdictOf(run: Run, onCpu: Run | undefined): Verdict {
  const grade = gradeOf(run);
  const cpuGrade = onCpu && gradeOf(onCpu);
  if (cpuGrade && isBetter(cpuGrade, 'broken') && isBetter(cpuGrade, grade)) return 'gpu-fault';
  if (isBetter(grade, 'broken')) return run.failedGpu ? 'gpu-fault' : grade;
  // Only the CPU can convict the profile, so an error there leaves the question open.
  return cpuGrade ?? grade;
}

/** Runs the check on the device that was asked for, and after a failure on a GPU once more on the CPU. */
export async function judge(asked: Device, hasGpu: boolean, runOn: (device: Device) => Promise<Run>): Promise<Outcome> {
  const run = await runOn(asked);
  const onCpu = hasFailedOnGpu(run, asked, hasGpu) ? await runOn('cpu') : undefined;
  return { verdict: verdictOf(run, onCpu), run, onCpu };
}

/** Of a run in which the model aims well. */
function caveatsOf(run: Run): string[] {
  if (gradeOf(run) === 'works') return [];
  const why = failedParts(run).includes('not there')
    ? 'It cannot tell well enough when a target is not there'
    : 'Only a check without --quick can say whether it knows when a target is not there';
  return [`${why}, so do not rely on find, findAll, waitFor or waitUntilGone.`];
}

/** The verdict and what to do about it, as sentences that hold no name but `model`. */
export function conclusionOf({ verdict, run, onCpu }: Outcome, model: string): string[] {
  const last = onCpu ?? run;
  const unconfirmed = 'The run on the CPU ended in an error, so the GPU may still be at fault.';
  switch (verdict) {
    case 'works':
      return [`${model} works with its profile.`];
    case 'locate-only': {
      const cause = onCpu?.error ? unconfirmed : 'The CPU does no better, so the GPU is not at fault.';
      return [`${model} works with its profile for locate.`, ...caveatsOf(run), ...(onCpu ? [cause] : [])];
    }
    case 'gpu-fault':
      return [
        `${model} fails on the GPU and works without it, so the GPU or its driver is at fault, and not the profile.`,
        "Use `--device cpu`, or `device: 'cpu'` in a program.",
        ...caveatsOf(last),
      ];
    case 'broken': {
      const failed = failedParts(last);
      return [
        `${model} does not work with its profile: ${failed.join(', ')}.`,
        ...(onCpu ? ['It fails on the CPU too, so the profile or the weights are at fault.'] : []),
        ...(failed.includes('form')
          ? ['A damaged download does this too: `vpsg pull NAME` checks and mends one.']
          : []),
      ];
    }
    case 'error':
      return [`${model} could not be judged, since the check ended in an error${onCpu ? ' on the CPU' : ''}.`];
  }
}
