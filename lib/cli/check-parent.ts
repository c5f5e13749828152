// A GPU's driver, or one of ggml's assertions, can end the process. `vpsg check` must still try the CPU and write its
// report after that, so it runs all native code in a child process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { lastLines } from '../base/last-lines.js';
import type { CheckOptions, Message, Request } from './check-child.js';
import type { Failure, Run } from './check-run.js';
import type { EngineFacts } from './machine.js';
import { progressBar, reporters } from './progress.js';

const CHILD = fileURLToPath(new URL('./check-child.js', import.meta.url));
/** These end a process because somebody asked for that, so no device is at fault. */
export const STOP_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM'];

const INTERRUPTED: Failure = { code: 'INTERRUPTED', message: 'The check was stopped before its end.' };

/** Returns how the child failed, if it did not reach its own end. */
async function inChild(
  request: Request,
  signal: AbortSignal,
  hear: (message: Message) => void,
): Promise<Failure | undefined> {
  if (signal.aborted) return INTERRUPTED;
  // Node's own options might wait for a debugger. JSON would turn an option of Infinity into null.
  const child = fork(CHILD, { execArgv: [], serialization: 'advanced', stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  const stop = (): boolean => child.kill('SIGKILL');
  signal.addEventListener('abort', stop);
  let stderr = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    process.stderr.write(text);
    stderr += text;
  });
  child.on('message', hear);
  // If the child is gone before it has the request, its exit says more than this error would.
  child.send(request, () => {});
  const [exitCode, exitSignal] = await once(child, 'close').finally(() => signal.removeEventListener('abort', stop));
  if (signal.aborted || STOP_SIGNALS.includes(exitSignal)) return INTERRUPTED;
  if (exitCode === 0) return undefined;
  const lastWords = lastLines(stderr).trim();
  const how = exitSignal ?? `exit code ${exitCode}`;
  return { code: 'ENGINE_CRASHED', message: `The engine's process crashed (${how})${lastWords && `: ${lastWords}`}` };
}

/** Returns undefined if the engine does not load, or a driver crashes when it is asked. */
export async function engineFactsInChild(
  threads: number | undefined,
  signal: AbortSignal,
): Promise<EngineFacts | undefined> {
  let facts: EngineFacts | undefined;
  await inChild({ kind: 'facts', threads }, signal, (message) => {
    if (message.kind === 'facts') facts = message.facts;
  });
  return facts;
}

/** Shows the progress on stderr. */
export async function runInChild(options: CheckOptions, signal: AbortSignal): Promise<Run> {
  const { onProgress, onWarning } = reporters();
  const bar = progressBar((done, total) => `${done} of ${total} targets`);
  const run: Run = { parts: [], times: {} };
  const failure = await inChild({ kind: 'check', options }, signal, (message) => {
    if (message.kind === 'update') Object.assign(run, message.run);
    else if (message.kind === 'progress') bar(message.done, message.total, message.millisecondsLeft);
    else if (message.kind === 'download') onProgress(message.progress);
    else if (message.kind === 'warning') onWarning(message.warning);
  });
  return { ...run, error: run.error ?? failure };
}
