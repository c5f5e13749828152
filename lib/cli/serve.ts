import { once } from 'node:events';
import { basename } from 'node:path';
import { withoutSecretsIfAddress } from '../base/secrets.js';
import { Locator } from '../locator.js';
import { promptWarnings } from '../models/prompt.js';
import { check } from '../options/check.js';
import { locateSettings } from '../options/locate.js';
import { SERVE } from '../options/serve.js';
import { Flags, type Given } from './flags.js';
import { commandWith, locateOptions, MODEL_FLAGS, openOptions, PROMPT_FLAGS, serverAnswerFlags } from './options.js';
import { say } from './progress.js';

const SERVE_FLAGS = new Flags(SERVE, 'Server:');
const SIGNALS = ['SIGTERM', 'SIGINT'] as const;
/** npx passes on a Ctrl+C that the terminal has sent here too. For this many ms, a signal is still the first. */
const ECHO = 500;

const EXAMPLE = `
  vpsg serve --model tiny

The flags for guidance, looking and the prompt hold for requests that do not set their own.
--timeout counts from a request's turn, not from its arrival, and ends it with status 504.
SIGTERM or Ctrl+C finishes the running call and exits with 0. A second one does not wait.`;

export const serve = commandWith('serve', [
  ...SERVE_FLAGS.options(),
  // The URL and /health promise a model that is ready.
  ...MODEL_FLAGS.options('preload'),
  // Requests differ in their pictures and their units, so no rectangle fits them all.
  ...serverAnswerFlags('ignore'),
  ...PROMPT_FLAGS.options(),
])
  .summary('answer over HTTP, with a playground and an OpenAI-style route')
  .description('Keeps a model loaded, and prints its URL once it is ready. Open that for the playground.')
  .addHelpText('after', EXAMPLE)
  .action(run);

function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  const stop = (): void => {
    stopping.abort();
    setTimeout(() => {
      for (const name of SIGNALS) process.off(name, stop);
    }, ECHO).unref();
  };
  for (const name of SIGNALS) process.on(name, stop);
  return stopping.signal;
}

async function run(flags: Given): Promise<void> {
  const given = { apiKey: process.env.VPSG_API_KEY || undefined, ...SERVE_FLAGS.read(flags) };
  const [settings, defaults] = [check('options', SERVE, given), locateOptions(flags)];
  locateSettings(defaults);
  const opening = await openOptions(flags);
  // A path would tell clients the user's name. A URL is refused, but only once the port is open.
  const name = withoutSecretsIfAddress(String(opening.model));
  const model = name.startsWith('hf:') ? name : basename(name);

  // Loaded late, so that other commands do not wait for it. The port comes first, since a real model is slow to load.
  const { listen } = await import('../server/server.js');
  const server = await listen({ ...settings, model, defaults, onFailure: say });
  const signal = stopSignal();
  let locator: Locator | undefined;
  // A call's warnings quote its target, which is the client's business.
  const onWarning = (message: string): void => (locator ? undefined : say(message));
  try {
    locator = await Locator.open({ ...opening, onWarning, signal });
    for (const warning of promptWarnings({ ...locator.profile.prompt, ...defaults.prompt })) say(warning);
    server.open(locator);
    console.log(flags.json ? JSON.stringify({ url: server.url }) : server.url);
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (error !== signal.reason) throw error;
  } finally {
    await server.close();
    await locator?.close();
  }
}
