// The server's own routes: for each, what it takes, what it gives and the call that it makes.
import { z } from 'zod';
import type { Locator } from '../locator.js';
import { check } from '../options/check.js';
import { fields } from '../options/kinds.js';
import { LIMIT, LOCATE, type LocateOptions, QUESTION, TARGET } from '../options/locate.js';
import { LOCATION, REPLY } from './results.js';

const DATA_URL = 'a data URL, data:image/png;base64,... (the server opens no file and fetches no URL)';

/** The library would take any other string for a path. */
export const IMAGE = z
  .string(DATA_URL)
  .regex(/^data:[^,]{0,100};base64,/i, DATA_URL)
  .describe('the screenshot, as a base64 data URL');

// Named one by one, so that a new option that names a file is not open to requests by default.
const { guidance, zoom, region, ignore, prompt, threshold } = LOCATE.out.shape;
const OPTIONS = { guidance, zoom, region, ignore, prompt, threshold };

/** A request's options over the server's, setting by setting. */
function over(defaults: LocateOptions, given: LocateOptions = {}): LocateOptions {
  const [usual, own] = [defaults.guidance, given.guidance];
  const guidance = own && typeof usual === 'object' ? { ...usual, ...(own === true ? {} : own) } : (own ?? usual);
  return { ...defaults, ...given, guidance, prompt: { ...defaults.prompt, ...given.prompt } };
}

export interface Route {
  summary: string;
  request: z.ZodType;
  result: z.ZodType;
  /** Checks the body at once, and gives the work for its turn. */
  accept(body: unknown, defaults: LocateOptions): (locator: Locator) => Promise<unknown>;
}

function route<Request extends z.ZodType, Result extends z.ZodType>(
  summary: string,
  request: Request,
  result: Result,
  call: (locator: Locator, body: z.input<Request>, defaults: LocateOptions) => Promise<z.output<Result>>,
): Route {
  const accept: Route['accept'] = (body, defaults) => {
    // What the check gives is not used: its defaults would hide the server's.
    check('body', request, body);
    return (locator) => call(locator, body as z.input<Request>, defaults);
  };
  return { summary, request, result, accept };
}

const SEARCH = fields({
  image: IMAGE,
  target: TARGET.describe("such as 'the Save button'"),
  options: fields(OPTIONS).optional(),
});

export const ROUTES: Record<string, Route> = {
  '/v1/locate': route(
    'Points at the target, even if it is not in the image',
    SEARCH,
    LOCATION,
    (locator, { image, target, options }, defaults) => locator.locate(image, target, over(defaults, options)),
  ),
  '/v1/find': route(
    'Points at the target, or gives null if it is not there',
    SEARCH,
    LOCATION.nullable(),
    (locator, { image, target, options }, defaults) => locator.find(image, target, over(defaults, options)),
  ),
  '/v1/find-all': route(
    'Points at every element that the target describes, in reading order',
    fields({ ...SEARCH.out.shape, options: fields({ ...OPTIONS, ...LIMIT.out.shape }).optional() }),
    z.array(LOCATION),
    (locator, { image, target, options }, defaults) => locator.findAll(image, target, over(defaults, options)),
  ),
  '/v1/ask': route(
    'Answers a yes-or-no question about the image',
    fields({ image: IMAGE, question: QUESTION, options: SEARCH.out.shape.options }),
    REPLY,
    (locator, { image, question, options }, defaults) => locator.ask(image, question, over(defaults, options)),
  ),
};
