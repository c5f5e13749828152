// A host whose calls are carried out in a utility process. The loop, and so every callback, stays in this one.
import { fileURLToPath } from 'node:url';
import { createBirpc } from 'birpc';
import type { Host, HostExit } from '../addon/host.js';
import { lastLines } from '../base/last-lines.js';
import { electron } from './api.js';

// A locator that was dropped without close() must not keep its model for ever.
const dropped = new FinalizationRegistry<() => void>((end) => end());

export async function hostInUtilityProcess(): Promise<Host> {
  const { app, utilityProcess } = electron();
  await app.whenReady();
  const script = fileURLToPath(new URL('./utility.js', import.meta.url));
  const child = utilityProcess.fork(script, [], { serviceName: 'vpsg', stdio: ['ignore', 'ignore', 'pipe'] });
  let said = '';
  let death: HostExit | undefined;
  const post = (request: unknown): unknown => (death ? Promise.reject(death) : child.postMessage(request));
  const remote = createBirpc<Host>({}, { post, on: (hear) => void child.on('message', hear), timeout: -1 });

  child.stderr?.on('data', (chunk: Buffer) => {
    said = lastLines(said + chunk);
  });
  // Unheard, it would be thrown in the main process. An exit follows.
  child.on('error', () => {});
  const exited = new Promise<number>((resolve) => child.once('exit', resolve)).then((code) => {
    const words = said.trim() ? ` Its last output was: ${said.trim()}` : '';
    const message = `The engine's process ended with code ${code}. The next call starts another.${words}`;
    death = { code: 'ENGINE_CRASHED', message, exitCode: code, lastWords: said.trim() };
    remote.$rejectPendingCalls(({ reject }) => reject(death));
  });
  await Promise.race([new Promise((resolve) => child.once('spawn', resolve)), exited]);

  const close = (): Promise<void> => {
    if (!death) child.kill();
    return exited;
  };
  const local = { stop: () => void remote.stop().catch(() => {}), isGone: () => death !== undefined, close };
  const host: Host = Object.setPrototypeOf(local, remote);
  dropped.register(host, close);
  return host;
}
