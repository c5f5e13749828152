import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { VERSION } from '../addon/binding.js';
import { show } from '../base/errors.js';
import { checkTypable, click, inputDevices, type } from '../desktop/input.js';
import { sighting } from '../desktop/sighting.js';
import { check } from '../options/check.js';
import type { ClickOptions } from '../options/desktop.js';
import type { LocateOptions } from '../options/locate.js';
import { ARGUMENTS } from '../options/mcp.js';
import { Queue } from '../queue.js';
import type { Location } from '../search/location.js';
import type { Model } from './model.js';
import { Request } from './request.js';
import { answer, failure, markedPicture, RESULTS, type Tool } from './results.js';

const INSTRUCTIONS =
  'Finds things on the screen from a description, with a vision model on this machine. Describe one element as a ' +
  'person would, with its text and what is near it. Points are in the units of the mouse, or in pixels of `image`.';

const DESCRIPTIONS: Record<Tool, string> = {
  find: 'Gives the point of one element on the screen or in a screenshot, or null if it is not there.',
  find_all: 'Gives the point of every element that fits the description, in reading order.',
  ask: 'Answers a yes-or-no question about the screen or a screenshot.',
  wait_for: 'Watches the screen until an element appears and gives its point, or fails once the time is up.',
  click: 'Finds an element on the screen and clicks it. If it is not there, it fails and clicks nothing.',
  type: 'Types text. Given a target, it clicks that first, and types nothing if that is not there.',
};

/** The tools that work the mouse and keyboard. */
const ACTIONS: Tool[] = ['click', 'type'];

/** Milliseconds for a field that was clicked to take the focus. */
const FOCUSING = 200;
/** Milliseconds for which an action's failure is held back, so that the calls sent along with it have arrived. */
const STRAGGLERS = 250;

type Given<Name extends Tool> = z.output<(typeof ARGUMENTS)[Name]>;
type Handler<Name extends Tool> = (given: Given<Name>, request: Request) => Promise<CallToolResult>;

async function pointed(
  tool: Tool,
  found: Location | Location[] | null,
  marked: boolean,
  { seen }: Request,
): Promise<CallToolResult> {
  const result = answer(tool, found);
  if (marked && seen) result.content.push(...(await markedPicture(seen, found)));
  return result;
}

async function clickOn(target: string, request: Request, how: ClickOptions = {}): Promise<Location | null> {
  await inputDevices(); // before the model is troubled
  const found = await sighting(await request.locator(), request.picture, target, request.options);
  if (found) await click(found, { ...how, signal: request.options.signal });
  return found;
}

/** An error, since an agent that skims a result would go on as if it had clicked. */
function notThere(target: string): CallToolResult {
  const error = new Error(`${show(target)} is not there, so nothing was clicked or typed.`);
  return { ...failure(error), structuredContent: { result: null } };
}

const HANDLERS: { [Name in Tool]: Handler<Name> } = {
  async find({ target, marked }, request) {
    const found = await (await request.locator()).find(await request.picture(), target, request.options);
    return pointed('find', found, marked, request);
  },

  async find_all({ target, limit, marked }, request) {
    const locator = await request.locator();
    const found = await locator.findAll(await request.picture(), target, { ...request.options, limit });
    return pointed('find_all', found, marked, request);
  },

  async ask({ question }, request) {
    return answer('ask', await (await request.locator()).ask(await request.picture(), question, request.options));
  },

  async wait_for({ target, timeout, marked }, request) {
    const locator = await request.locator();
    const options = { ...request.options, timeout: timeout ?? request.options.timeout };
    const found = await locator.waitFor(request.anyPicture, target, options);
    return pointed('wait_for', found, marked, request);
  },

  async click({ target, x, y, button, double, display, region, ignore }, request) {
    if (target !== undefined && (x ?? y) === undefined) {
      const found = await clickOn(target, request, { button, double });
      return found ? answer('click', found) : notThere(target);
    }
    if (x === undefined || y === undefined || (target ?? display ?? region ?? ignore) !== undefined) {
      throw new TypeError('click takes a target, or else x and y with no display, region or ignore.');
    }
    await click({ x, y }, { button, double, signal: request.options.signal });
    return answer('click', { x, y });
  },

  async type({ text, target }, request) {
    if (target !== undefined) {
      await checkTypable(text); // before a click that the typing would not follow
      if (!(await clickOn(target, request))) return notThere(target);
      await sleep(FOCUSING);
    }
    await type(text, { signal: request.options.signal });
    return answer('type', { typed: [...text.replaceAll('\r\n', '\n')].length });
  },
};

/**
 * Agents send several calls at once. A `type` must neither overtake the `click` that was sent before it, nor follow
 * one that failed.
 */
function inTurn(): (work: () => Promise<CallToolResult>, signal: AbortSignal) => Promise<CallToolResult> {
  const queue = new Queue();
  let failures = 0;
  return (work, signal) => {
    const before = failures;
    // Counted at once: a call that comes while the cancelled one winds down knows of it.
    signal.addEventListener('abort', () => failures++);
    return queue.run(async () => {
      if (failures > before) throw new Error('Nothing was done, since a click or type that came before this failed.');
      const done = await work().catch(failure);
      if (done.isError) await sleep(STRAGGLERS);
      if (done.isError && !signal.aborted) failures++;
      return done;
    }, signal);
  };
}

/** Lists the arguments but passes any. A `click` that the SDK refused would not stop the `type` sent along with it. */
function checkedLater<T>({ '~standard': standard }: z.ZodType<T>): StandardSchemaWithJSON<unknown, T> {
  return { '~standard': { ...standard, validate: (value) => ({ value: value as T }) } };
}

export function serverOf(model: Model, defaults: LocateOptions, allowInput: boolean): McpServer {
  const server = new McpServer({ name: 'vpsg', version: VERSION }, { instructions: INSTRUCTIONS });
  const act = inTurn();
  for (const name of Object.keys(HANDLERS) as Tool[]) {
    const acts = ACTIONS.includes(name);
    if (acts && !allowInput) continue;
    const schema = ARGUMENTS[name] as z.ZodType<Given<Tool>>;
    const config = {
      description: DESCRIPTIONS[name],
      inputSchema: acts ? checkedLater(schema) : schema,
      outputSchema: z.object({ result: RESULTS[name] }),
      annotations: { readOnlyHint: !acts, openWorldHint: acts },
    };
    server.registerTool(name, config, (given: Given<Tool>, context: ServerContext) => {
      const request = new Request(model, defaults, given, context);
      const handle = HANDLERS[name] as Handler<Tool>;
      const action = async (): Promise<CallToolResult> => handle(check('arguments', schema, given), request);
      return (acts ? act(action, request.options.signal) : handle(given, request))
        .catch(failure)
        .finally(() => request.end());
    });
  }
  return server;
}
