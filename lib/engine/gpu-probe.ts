// Runs native/probe.cpp on a GPU. A faulty driver can end or hang the process, so where possible it runs in another.
import { execFile } from 'node:child_process';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { binding } from '../addon/binding.js';
import type { Host, HostExit } from '../addon/host.js';
import type { Comparison } from '../addon/surface.js';
import { untilAborted } from '../base/abort.js';
import { lastLines } from '../base/last-lines.js';

/** For each piece, since a driver may first have to compile its kernels. A slow trial is not a hung one. */
export const PROBE_TIMEOUT_MS = 300_000;

export type ProbeResult =
  | { comparisons: Comparison[] }
  | { error: string }
  /** `exitCode` is the signal's number, if a signal ended the process. */
  | { crash: string; exitCode: number }
  | { timedOut: true };

/** `onPiece` is called after each piece, and may throw to end the trial. */
export async function compareAll(
  host: Pick<Host, 'compareWithCpu'>,
  id: string,
  onPiece: () => void,
): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (;;) {
    const comparison = await host.compareWithCpu(binding().backends, id, comparisons.length);
    if (!comparison) return comparisons;
    comparisons.push(comparison);
    onPiece();
  }
}

/** Returns undefined if the child did not get as far as the device. */
function inChildProcess(id: string, signal: AbortSignal): Promise<ProbeResult | undefined> {
  const script = fileURLToPath(new URL('./gpu-probe-child.js', import.meta.url));
  // The host's own options might wait for a debugger.
  const env = { ...process.env, NODE_OPTIONS: '' };
  const options = { env, signal, killSignal: 'SIGKILL', windowsHide: true } as const;
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [script, id], options, (error, stdout, stderr) => {
      clearTimeout(timer);
      const result = /^result (\{.*\})\r?$/m.exec(stdout)?.[1];
      if (result) return resolve(JSON.parse(result));
      if (!stdout.includes('begun')) return resolve(undefined);
      if (child.killed) return resolve({ timedOut: true });
      const lastWords = lastLines(stderr).trim();
      const crash = `(${error?.signal ?? error?.code ?? 0})${lastWords && `: ${lastWords}`}`;
      resolve({ crash, exitCode: error?.signal ? constants.signals[error.signal] : Number(error?.code ?? 0) });
    });
    const timer = setTimeout(() => child.kill('SIGKILL'), PROBE_TIMEOUT_MS);
    child.stdout?.on('data', () => timer.refresh());
  });
}

async function inHost(host: Host, id: string, signal: AbortSignal): Promise<ProbeResult> {
  let timedOut = false;
  // Only a host with a process of its own can be ended.
  const timer = setTimeout(() => {
    timedOut = host.close !== undefined;
    host.close?.();
  }, PROBE_TIMEOUT_MS);
  const onPiece = (): void => {
    signal.throwIfAborted();
    timer.refresh();
  };
  try {
    return { comparisons: await untilAborted(compareAll(host, id, onPiece), signal) };
  } catch (error) {
    if (timedOut) return { timedOut };
    const { message, exitCode, lastWords } = error as Error & Partial<HostExit>;
    if (exitCode === undefined) return { error: message };
    return { crash: `(${exitCode})${lastWords && `: ${lastWords}`}`, exitCode };
  } finally {
    clearTimeout(timer);
  }
}

export async function probeGpu(host: Host, id: string, signal: AbortSignal): Promise<ProbeResult> {
  // In Electron or a single executable, a child process would start the app again. `vpsg/electron` needs none, since
  // its host is a process apart.
  const isNode = /^node(js)?[-\d]*(\.exe)?$/i.test(basename(process.execPath));
  // Node's permission model may forbid a child.
  const fromChild = isNode ? await inChildProcess(id, signal).catch(() => undefined) : undefined;
  signal.throwIfAborted();
  const result = fromChild ?? (await inHost(host, id, signal));
  signal.throwIfAborted();
  return result;
}
