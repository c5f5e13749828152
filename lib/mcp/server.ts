import { finished } from 'node:stream/promises';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { LocateOptions } from '../options/locate.js';
import type { OpenOptions } from '../options/open.js';
import { Model } from './model.js';
import { serverOf } from './tools.js';

interface Settings {
  opening: OpenOptions;
  /** For every call of the model. */
  defaults: LocateOptions;
  allowInput: boolean;
  onFailure(message: string): void;
}

/** Answers on stdout until the client closes stdin. */
export async function serve({ opening, defaults, allowInput, onFailure }: Settings): Promise<void> {
  const model = new Model(opening);
  const onerror = ({ name, message }: Error): void => {
    if (name !== 'AbortError') onFailure(message);
  };
  const connection = serveStdio(() => serverOf(model, defaults, allowInput), { onerror });
  // The server stays up after a failure, since only a tool's result reaches the person who can mend it.
  if (opening.preload !== false) model.locator().catch(onerror);
  await finished(process.stdin).catch(onerror);
  await connection.close();
  await model.close();
}
