import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { VpsgError } from 'vpsg';
import { z } from 'zod';
import { scratch } from '../support/files.js';
import { fc } from '../support/property.js';
import { scene } from '../support/scenes.js';
import { assertRefused, dataUrl, get, IMAGE, pngOf, post, SEARCH, useServer, withServer } from '../support/server.js';
import { assertInside, PAGE, RED, useTiny, withoutTimings } from '../support/tiny.js';
import { workOf } from '../support/work.js';

const TWINS = [
  [40, 40, 160, 90],
  [420, 300, 540, 350],
];

describe("the server's own routes", () => {
  const locator = useTiny();
  const server = useServer(locator);

  /** The result, once the request and the reply have been held to /openapi.json. */
  async function resultOf(path, request) {
    const { requestBody, responses } = (await get(server(), '/openapi.json')).body.paths[path].post;
    const { status, body } = await post(server(), path, request);
    assert.equal(status, 200, JSON.stringify(body));
    z.fromJSONSchema(requestBody.content['application/json'].schema).parse(request);
    z.fromJSONSchema(responses[200].content['application/json'].schema).parse(body);
    return body.result;
  }

  it("locates, and gives the library's whole Location", async () => {
    const options = {
      guidance: { alpha: 0.3, seeds: [7] },
      zoom: 1,
      region: { x: 600, y: 0, width: 680, height: 720 },
    };
    const result = await resultOf('/v1/locate', { ...SEARCH, options });
    assertInside(result, RED.box);
    assert.deepEqual(withoutTimings(result), withoutTimings(await locator().locate(PAGE, RED.target, options)));
  });

  it('finds, and gives null for what is not there', async () => {
    assertInside(await resultOf('/v1/find', SEARCH), RED.box);
    const image = dataUrl(await pngOf(scene(640, 400, { blue: TWINS[0] })));
    assert.equal(await resultOf('/v1/find', { image, target: 'the red button' }), null);
  });

  it('finds all, up to a limit', async () => {
    const twins = scene(640, 400, { red: TWINS[0] });
    const { data } = scene(640, 400, { red: TWINS[1] });
    twins.data.set(data.subarray(data.length / 2), data.length / 2);
    const request = { image: dataUrl(await pngOf(twins)), target: 'the red button' };
    const all = await resultOf('/v1/find-all', request);
    assert.equal(all.length, 2);
    for (const [i, location] of all.entries()) assertInside(location, TWINS[i]);
    assert.equal((await resultOf('/v1/find-all', { ...request, options: { limit: 1 } })).length, 1);
  });

  it('asks', async () => {
    const ask = (question) => resultOf('/v1/ask', { image: IMAGE, question });
    assert.deepEqual([(await ask(RED.target)).yes, (await ask('the pink button')).yes], [true, false]);
  });

  it('does not see what is in ignore, on any route', async () => {
    const image = dataUrl(await pngOf(scene(280, 224, { red: [170, 140, 250, 190] })));
    const options = { ignore: [{ x: 160, y: 130, width: 100, height: 70 }], guidance: false };
    const search = { image, target: RED.target, options };
    assert.equal(await resultOf('/v1/find', search), null);
    assert.deepEqual(await resultOf('/v1/find-all', search), []);
    assert.equal((await resultOf('/v1/ask', { image, question: RED.target, options })).yes, false);
    const everything = { ...search, options: { ...options, ignore: [{ x: 0, y: 0, width: 280, height: 224 }] } };
    assertRefused(await post(server(), '/v1/locate', everything), 422, 'NOT_FOUND');
  });

  it("ends a call at the server's timeout with 504, as /openapi.json says", () =>
    withServer(locator(), { defaults: { timeout: 1 } }, async (own) => {
      assertRefused(await post(own, '/v1/find', { ...SEARCH, options: { zoom: 0 } }), 504, 'TIMEOUT');
      const { description } = (await get(own, '/openapi.json')).body.components.responses.Refusal;
      assert.match(description, /^- 422: .*NOT_FOUND, REPLAY_MISS.*^- 501: MODEL_NEEDED$.*^- 504: TIMEOUT$/ms);
    }));

  it('encodes a screenshot once for requests that come together', async () => {
    const image = dataUrl(await pngOf(scene(644, 400, { red: TWINS[0], green: TWINS[1] })));
    const { encodes } = await workOf(() =>
      Promise.all(
        [0, 1, 0, 1].map(async (i) => {
          const request = { image, target: `the ${['red', 'green'][i]} button`, options: { zoom: 0 } };
          assertInside((await post(server(), '/v1/locate', request)).body.result, TWINS[i]);
        }),
      ),
    );
    assert.equal(encodes, 1);
  });

  it("lays a request's options over the server's, setting by setting", () =>
    withServer(locator(), { defaults: { zoom: 0, guidance: { seeds: [5], alpha: 0.2 } } }, async (own) => {
      const seen = async (options) => {
        const { passes, steps } = (await post(own, '/v1/locate', { ...SEARCH, options })).body.result;
        return [passes.length, steps[0].candidates[0].logProbs.length, steps[0].alpha];
      };
      assert.deepEqual(await seen(), [1, 2, 0.2]);
      assert.deepEqual(await seen({ guidance: true, threshold: 0.4 }), [1, 2, 0.2]);
      assert.deepEqual(await seen({ guidance: { alpha: 0.3 } }), [1, 2, 0.3]);
      assert.deepEqual(await seen({ guidance: false, zoom: 1 }), [2, 1, 0]);
    }));

  it('opens no file and fetches no URL, on any route', async () => {
    let visits = 0;
    const other = createServer((_, response) => response.end(String(++visits))).listen(0, '127.0.0.1');
    await once(other.unref(), 'listening');
    for (const url of [PAGE, pathToFileURL(PAGE).href, `http://127.0.0.1:${other.address().port}/page.png`]) {
      const content = [{ type: 'image_url', image_url: { url } }];
      const chat = await post(server(), '/v1/chat/completions', { messages: [{ role: 'user', content }] });
      assertRefused(chat, 400, 'INVALID_REQUEST', /url must be a data URL/);
      for (const image of [url, { image: url, bounds: { x: 0, y: 0, width: 9, height: 9 } }]) {
        assertRefused(await post(server(), '/v1/find', { ...SEARCH, image }), 400, 'INVALID_REQUEST', /a data URL/);
      }
    }
    other.close();
    assert.equal(visits, 0);
  });

  it('takes no option that names a file or waits', async () => {
    const replay = join(scratch(), 'flow.json');
    const refused = {
      replay,
      replayMode: 'read',
      replayFrames: true,
      timeout: 1,
      interval: 1,
      signal: {},
      sampler: 'x',
    };
    for (const [key, value] of Object.entries(refused)) {
      for (const path of ['/v1/locate', '/v1/find', '/v1/find-all', '/v1/ask']) {
        const request = path === '/v1/ask' ? { image: IMAGE, question: RED.target } : SEARCH;
        const reply = await post(server(), path, { ...request, options: { [key]: value } });
        assertRefused(reply, 400, 'INVALID_REQUEST', new RegExp(`has no '${key}'`));
      }
    }
    assert.ok(!existsSync(replay));
  });

  for (const [what, body, code, message] of [
    ['an empty body', '', 'INVALID_REQUEST', /not JSON/],
    ['cut JSON', '{"image": "data', 'INVALID_REQUEST', /not JSON/],
    ['UTF-16', Buffer.from('\ufeff{}', 'utf16le'), 'INVALID_REQUEST', /not UTF-8/],
    ['an array', [], 'INVALID_REQUEST', /must be an object/],
    ['a misspelt key', { image: IMAGE, traget: 'it' }, 'INVALID_REQUEST', /no 'traget'.*image, target, options/],
    ['a blank target', { image: IMAGE, target: ' ' }, 'INVALID_REQUEST', /target must be a description/],
    ['a bad option', { ...SEARCH, options: { guidance: { decay: 4 } } }, 'INVALID_REQUEST', /decay must be between/],
    [
      'a region off the image',
      { ...SEARCH, options: { region: { x: 9000, y: 0, width: 9, height: 9 } } },
      'INVALID_REQUEST',
      /region must be a part of the image/,
    ],
    [
      'an SVG',
      { ...SEARCH, image: dataUrl(Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"/>')) },
      'IMAGE_INVALID',
      /PNG, JPEG/,
    ],
    ['half an image', { ...SEARCH, image: IMAGE.slice(0, 9000) }, 'IMAGE_INVALID', /cannot be decoded/],
  ]) {
    it(`refuses ${what}, and says why`, async () => {
      assertRefused(await post(server(), '/v1/locate', body), 400, code, message);
    });
  }

  it('refuses any other JSON with 400, and stays usable', async () => {
    const bodies = fc.oneof(fc.jsonValue(), fc.record({ image: fc.jsonValue(), messages: fc.jsonValue() }));
    const paths = fc.constantFrom('/v1/find', '/v1/chat/completions');
    await fc.assert(
      fc.asyncProperty(paths, bodies, async (path, body) => {
        assertRefused(await post(server(), path, JSON.stringify(body)), 400, 'INVALID_REQUEST', /^body/);
      }),
    );
    assertInside(await resultOf('/v1/find', SEARCH), RED.box);
  });

  it('takes a body with a BOM, CRLF and a charset, at a path that ends in a slash', async () => {
    const body = `\ufeff${JSON.stringify(SEARCH, null, 2).replaceAll('\n', '\r\n')}\r\n`;
    const headers = { 'content-type': 'Application/JSON; charset=UTF-8' };
    assertInside((await post(server(), '/v1/find/', body, { headers })).body.result, RED.box);
  });

  it('tells an unknown route from a wrong method', async () => {
    assertRefused(await post(server(), '/v1/responses', {}), 404, 'NO_SUCH_ROUTE');
    const reply = await get(server(), '/v1/find');
    assertRefused(reply, 405, 'METHOD_NOT_ALLOWED');
    assert.equal(reply.headers.allow, 'POST');
  });

  it("answers the engine's failure with 500, and reports only that", async () => {
    const failures = [];
    const failing = { find: () => Promise.reject(new VpsgError('OUT_OF_MEMORY', 'It does not fit.')) };
    await withServer(failing, { onFailure: (message) => failures.push(message) }, async (own) => {
      assertRefused(await post(own, '/v1/find', SEARCH), 500, 'OUT_OF_MEMORY');
      assertRefused(await post(own, '/v1/find', {}), 400, 'INVALID_REQUEST');
    });
    assert.deepEqual(failures, ['It does not fit. [OUT_OF_MEMORY]']);
  });

  it("has the options' limits and defaults in /openapi.json", async () => {
    const { schema } = (await get(server(), '/openapi.json')).body.paths['/v1/find'].post.requestBody.content[
      'application/json'
    ];
    assert.deepEqual(schema.required, ['image', 'target']);
    const { description, ...threshold } = schema.properties.options.properties.threshold;
    assert.deepEqual(threshold, { type: 'number', minimum: 0, maximum: 1, default: 0.5 });
  });
});
