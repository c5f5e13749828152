import { binding } from './binding.js';
import type { Addon, NativeEngine } from './surface.js';

/** What the calls of a host reject with, once its process has ended. */
export interface HostExit {
  code: 'ENGINE_CRASHED';
  message: string;
  exitCode: number;
  /** The end of its stderr. */
  lastWords: string;
}

/** Where llama.cpp runs for one locator: here, or in another process (lib/electron). */
export interface Host
  extends Omit<NativeEngine, 'destroy'>,
    Pick<Addon, 'readGgufHeader' | 'devices' | 'compareWithCpu'> {
  /** Whether its process has ended. */
  isGone?(): boolean;
  /** Ends its process. */
  close?(): Promise<void>;
}

// Weak, so that a locator which was never closed can still be collected.
const engines = new Set<WeakRef<NativeEngine>>();
const collected = new FinalizationRegistry<WeakRef<NativeEngine>>((engine) => engines.delete(engine));

// process.exit() waits for running jobs, which can take minutes, and Metal asserts if buffers outlive it.
process.on('exit', () => {
  for (const engine of engines) engine.deref()?.stop();
  for (const engine of engines) engine.deref()?.destroy();
});

export function hostInProcess(): Host {
  const { Engine, readGgufHeader, devices, compareWithCpu } = binding().addon;
  const engine = new Engine();
  const weak = new WeakRef(engine);
  engines.add(weak);
  collected.register(engine, weak);
  return Object.assign(engine, { readGgufHeader, devices, compareWithCpu });
}
