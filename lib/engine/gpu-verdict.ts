// Whether a GPU is to be trusted, by the result of its trial.
import type { Comparison } from '../addon/surface.js';
import { PROBE_TIMEOUT_MS, type ProbeResult } from './gpu-probe.js';

/**
 * Both are shares of a typical value. A device that rounds every sum to half precision stays under half of each, and
 * garbage is off by 1 or more. The second catches a few wrong values among many right ones.
 */
const MAX_RMS_ERROR = 0.05;
const MAX_SINGLE_ERROR = 0.5;
/** A clean exit, SIGHUP, SIGINT, SIGKILL, SIGTERM, and Ctrl+C on Windows. None of them is the device's doing. */
const ENDED_FROM_OUTSIDE = [0, 1, 2, 9, 15, 0xc000013a];

export interface Verdict {
  /** Undefined for a device that passed. */
  problem?: string;
  /** Whether another trial would end the same way. It would not if other programs had filled the card, say. */
  isLasting: boolean;
}

/** An error that is not finite arrives as NaN, or through JSON as null. */
function agrees({ rmsError, maxError }: Comparison): boolean {
  return Number.isFinite(rmsError) && rmsError <= MAX_RMS_ERROR && maxError <= MAX_SINGLE_ERROR;
}

function disagreement(comparisons: Comparison[]): string | undefined {
  const wrong = comparisons.filter((comparison) => !agrees(comparison));
  const [first] = wrong;
  if (!first) return undefined;
  const how = Number.isFinite(first.rmsError)
    ? `values up to ${(100 * first.maxError).toFixed(0)}% off`
    : 'NaN or infinity';
  return (
    `it gives wrong numbers: ${wrong.length} of ${comparisons.length} operations in its trial disagree with the CPU, ` +
    `such as ${first.operation}, with ${how}. A newer driver may mend that`
  );
}

export function verdictOf(result: ProbeResult): Verdict {
  if ('comparisons' in result) return { problem: disagreement(result.comparisons), isLasting: true };
  if ('error' in result) return { problem: `its trial failed: ${result.error}`, isLasting: false };
  if ('timedOut' in result)
    return {
      problem: `its trial hung for ${PROBE_TIMEOUT_MS / 1000} s. Name the device to try it again`,
      isLasting: true,
    };
  const isTransient =
    ENDED_FROM_OUTSIDE.includes(result.exitCode) || /out of memory|alloc.* failed/i.test(result.crash);
  return { problem: `its trial in another process crashed ${result.crash}`, isLasting: !isTransient };
}
