// Which devices to try for a model, best first, and why not the others.
import { VpsgError } from '../base/errors.js';
import { type CudaBuild, whyDriverIsTooOld, whyUntrusted } from './drivers.js';
import type { Backend, DeviceReport } from './surface.js';

const BEST_FIRST: Backend[] = ['cuda', 'metal', 'vulkan', 'cpu'];

export interface PassedOver {
  backend: Backend;
  reason: string;
}

export interface DeviceChoice {
  backend: Backend;
  /** The card or processor, as its driver names it. */
  name: string;
  passedOver: PassedOver[];
}

export interface Ranking {
  usable: DeviceReport[];
  passedOver: PassedOver[];
}

export interface Installation {
  /** Such as 'darwin-x64'. */
  platform?: string;
  cudaProblem?: string;
  cudaBuild?: CudaBuild;
}

export function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(1)} GB`;
}

/** The weights, and about what the routes' cache and the graphs take at the default budget. */
function roomFor(weightBytes: number): number {
  return 1.25 * weightBytes + 2 ** 28;
}

function shortageOf({ name, freeBytes }: DeviceReport, weightBytes: number): string | undefined {
  const needed = roomFor(weightBytes);
  if (freeBytes >= needed) return undefined;
  return `${name} has ${gigabytes(freeBytes)} free, and the model needs ${gigabytes(needed)}`;
}

/** What Metal calls free is the system's advice, which may be exceeded: see ggml_metal_device_get_memory. */
export function memoryWarning(device: DeviceReport, weightBytes: number): string | undefined {
  const shortage = device.backend === 'metal' && shortageOf(device, weightBytes);
  return shortage ? `${shortage}. It may be slow, or run out of memory: a smaller model would help.` : undefined;
}

/** A card is fastest on large batches. Where memory is the host's, they would raise the process's peak. */
export function batchSizeFor({ backend, discrete, freeBytes }: DeviceReport, weightBytes: number): number {
  // A token of the 7B shape needs about 0.3 MB, so this takes at most a sixth of what is spare.
  const tokens = discrete && backend !== 'metal' ? (freeBytes - roomFor(weightBytes)) / 2e6 : 0;
  return [8192, 4096, 2048, 1024].find((size) => size <= tokens) ?? 512;
}

function whyMissing(backend: Backend, cudaProblem: string | undefined): string {
  if (backend === 'metal' && process.platform !== 'darwin') return 'it runs only on macOS';
  if (backend === 'cuda' && process.platform === 'darwin') return 'it does not run on macOS';
  return (backend === 'cuda' && cudaProblem) || 'this build of vpsg does not include it';
}

export function rankDevices(
  reports: DeviceReport[],
  wanted: Backend | 'auto',
  weightBytes: number,
  { platform = '', cudaProblem, cudaBuild }: Installation = {},
): Ranking {
  const ranking: Ranking = { usable: [], passedOver: [] };
  for (const backend of BEST_FIRST) {
    const passOver = (reason: string): number => ranking.passedOver.push({ backend, reason });
    const found = reports
      .filter((report) => report.backend === backend)
      .sort((a, b) => Number(b.discrete) - Number(a.discrete) || b.freeBytes - a.freeBytes);
    if (wanted !== 'auto' && wanted !== backend) passOver(`${wanted} was asked for`);
    else if (found.length === 0) passOver(whyMissing(backend, cudaProblem));
    else {
      for (const report of found) {
        // A device that was named gets its try. The CPU is the last resort, and has the same memory as Metal.
        const mayBeFull = wanted === 'auto' && backend !== 'cpu' && backend !== 'metal';
        const doubt = wanted === 'auto' && whyUntrusted(report, platform);
        const shortage = mayBeFull && shortageOf(report, weightBytes);
        const problem = report.problem || whyDriverIsTooOld(report, cudaBuild) || doubt || shortage;
        if (problem) passOver(problem);
        else ranking.usable.push(report);
      }
    }
  }
  if (ranking.usable.length > 0) return ranking;
  const reasons = ranking.passedOver.filter(({ backend }) => backend === wanted).map(({ reason }) => reason);
  const present = new Set(
    reports.filter(({ backend, problem }) => backend !== wanted && !problem).map(({ backend }) => backend),
  );
  throw new VpsgError(
    'DEVICE_UNAVAILABLE',
    `The device ${wanted} is not available: ${reasons.join('; ')}. Available here: ${[...present].join(', ')}.`,
  );
}

/** `chosen` is one of the usable. Those before it have been tried, and have their reasons in `passedOver`. */
export function choiceOf({ usable, passedOver }: Ranking, chosen: DeviceReport): DeviceChoice {
  const later = usable.slice(usable.indexOf(chosen) + 1);
  const reason = (name: string): string => `${name} would do, but ${chosen.name} ranks higher`;
  return {
    backend: chosen.backend,
    name: chosen.name,
    passedOver: [...passedOver, ...later.map(({ backend, name }) => ({ backend, reason: reason(name) }))],
  };
}
