import { type NativeEngine, rethrow } from './addon.js';

const busy = new Set<NativeEngine>();

// process.exit() waits for running jobs, and one of ours can take minutes.
process.on('exit', () => {
  for (const native of busy) native.stop();
});

/** Runs one native job, which `signal` ends early. */
export async function job<T>(native: NativeEngine, signal: AbortSignal, start: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const stop = (): void => native.stop();
  signal.addEventListener('abort', stop);
  busy.add(native);
  try {
    return await start().catch(rethrow);
  } finally {
    busy.delete(native);
    signal.removeEventListener('abort', stop);
  }
}
