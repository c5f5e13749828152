// The OpenAPI document, made of the schemas that check the requests.
import { z } from 'zod';
import { VERSION } from '../addon/binding.js';
import { ROUTES } from './calls.js';
import { CHAT } from './chat.js';
import { STATUS_BY_CODE } from './refusal.js';
import { ERROR } from './results.js';

function json(schema: z.ZodType): object {
  const { $schema, ...declared } = z.toJSONSchema(schema, { io: 'input' });
  return { 'application/json': { schema: declared } };
}

function operation(path: string, summary: string, content: object, request?: z.ZodType): object {
  return {
    operationId: path.replace(/^\/(v1\/)?/, '').replace(/\W(.)/g, (_, letter: string) => letter.toUpperCase()),
    summary,
    ...(request && { requestBody: { required: true, content: json(request) } }),
    responses: { 200: { description: 'OK', content }, default: { $ref: '#/components/responses/Refusal' } },
  };
}

/** OpenAPI's descriptions are Markdown. */
function refusalDescription(): string {
  const entries = Object.entries(STATUS_BY_CODE);
  const statuses = [...new Set(Object.values(STATUS_BY_CODE))].sort((a, b) => a - b);
  const lines = statuses.map((status) => {
    const codes = entries.filter(([, each]) => each === status).map(([code]) => code);
    return `- ${status}: ${codes.join(', ')}`;
  });
  return [
    'A refusal or a failure. Its status follows from its code, and is 500 for any not listed.',
    '',
    ...lines,
  ].join('\n');
}

const COMPLETION = z.object({
  choices: z.array(z.object({ message: z.object({ role: z.literal('assistant'), content: z.string() }) })),
});
const MODELS = z.object({ data: z.array(z.object({ id: z.string() })) });
const HEALTH = z.object({ status: z.literal('ready'), running: z.int(), waiting: z.int() });

export function openApi(needsKey: boolean): object {
  const own = Object.entries(ROUTES).map(([path, { summary, request, result }]) => [
    path,
    { post: operation(path, summary, json(z.object({ result })), request) },
  ]);
  const chat = { ...json(COMPLETION), 'text/event-stream': {} };
  return {
    openapi: '3.1.0',
    info: { title: 'vpsg', version: VERSION, description: 'Turns a screenshot and a description into a point.' },
    security: needsKey ? [{ key: [] }] : [],
    paths: {
      ...Object.fromEntries(own),
      '/v1/chat/completions': {
        post: operation('/v1/chat/completions', "Finds a target, in OpenAI's shapes", chat, CHAT),
      },
      '/v1/models': { get: operation('/v1/models', "The server's one model", json(MODELS)) },
      '/health': { get: { ...operation('/health', '503 unless the model is ready', json(HEALTH)), security: [] } },
    },
    components: {
      responses: { Refusal: { description: refusalDescription(), content: json(ERROR) } },
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
    },
  };
}
