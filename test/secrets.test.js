// No message, reply or report holds a password, a token or the server's key. Downloads have tests of their own.
import assert from 'node:assert/strict';
import { Locator, pull } from 'vpsg';
import { show } from '../dist/base/errors.js';
import { withoutSecrets } from '../dist/base/secrets.js';
import { node } from './support/files.js';
import { connect } from './support/mcp.js';
import { fc } from './support/property.js';
import { assertNoSecret, failureOf, oddPassword, SECRET } from './support/secrets.js';
import { assertRefused, get, post, SEARCH, withServer } from './support/server.js';
import { PAGE, RED, useTiny } from './support/tiny.js';

/** Nothing fetches it. */
const SIGNED = `https://me:${SECRET}@files.example/a.gguf?signature=${SECRET}`;
const vpsg = (args, env) => node(['dist/cli/main.js', ...args], { env: { ...process.env, ...env } });

describe('an address in a message', () => {
  it('keeps its scheme, host, port and path, where they can be told from the rest', () => {
    for (const [given, shown] of [
      ['https://mirror.example:8443/hub', 'https://mirror.example:8443/hub'],
      ['http://me:pass@[::1]:80/a?key=1', 'http://***@[::1]:80/a?***'],
      ['socks5h://token@proxy.example', 'socks5h://***@proxy.example'],
      ['me:a/b@c#d e@proxy.example:80', '***@proxy.example:80'],
      ['https://mirror.example/#token=1', 'https://mirror.example/#***'],
      ['https://mirror.example/?key=a@b', 'https://***'],
      ['proxy.example:3128:me:pass', '***'],
    ]) {
      assert.equal(withoutSecrets(given), shown);
    }
  });

  it('loses any password, and any value in its query', () => {
    const scheme = fc.constantFrom('https://', 'HTTP://', 'socks5://', 'http:/', ' http://', '');
    const isHidden = (start, password) => {
      assertNoSecret(withoutSecrets(`${start}me:${password}@mirror.example/hub`));
      assertNoSecret(withoutSecrets(`${start}mirror.example/hub?key=${password}`));
      assertNoSecret(show(`https://me:${password.repeat(20)}@mirror.example/hub`));
    };
    fc.assert(fc.property(scheme, oddPassword, isHidden), { numRuns: 5000 });
  });

  it('is not what a target, a question or a path is taken for', () => {
    for (const text of [
      'Email: me@example.com',
      'Is it there?',
      'C:\\shots\\a@2x.png',
      'shots/a@2x.png',
      'hf:a/b:Q.*',
    ]) {
      assert.equal(show(text), `'${text.replaceAll('\\', '\\\\')}'`);
    }
    assert.equal(show('the link to https://example.com/a'), "'the link to https://example.com/a'");
  });
});

describe('a URL with secrets', () => {
  const locator = useTiny();

  for (const [form, url] of [
    ['a string', SIGNED],
    ['a URL', new URL(SIGNED)],
    ['a file URL', SIGNED.replace('https', 'file')],
    ['a field', { url: SIGNED }],
    ['a Request', new Request(`https://files.example/?signature=${SECRET}`)],
  ]) {
    it(`is not printed when it is given as a model or an image, in ${form}`, async () => {
      assertNoSecret(await failureOf(Locator.open({ model: url })));
      assertNoSecret(await failureOf(pull(url)));
      assertNoSecret(await failureOf(locator().locate(url, RED.target)));
    });
  }

  it('is not printed when it is given for any other file', async () => {
    for (const name of ['profile', 'projector', 'cacheDir']) {
      assertNoSecret(await failureOf(Locator.open({ model: 'tiny', [name]: SIGNED })));
    }
    assertNoSecret(await failureOf(locator().locate(PAGE, RED.target, { replay: SIGNED })));
  });

  it('has the code of a missing file, and is named by its host', async () => {
    const message = /^https:\/\/\*\*\*@files.example\/a.gguf\?\*\*\* is a URL/;
    await assert.rejects(Locator.open({ model: SIGNED }), { code: 'MODEL_NOT_FOUND', message });
    await assert.rejects(locator().locate(SIGNED, RED.target), { code: 'IMAGE_NOT_FOUND', message });
  });

  it('is not printed when it follows hf:', async () => {
    for (const model of [`hf:${SIGNED}`, `hf:${SECRET}@acme/a`, `hf:acme/a?token=${SECRET}`]) {
      assertNoSecret(await failureOf(Locator.open({ model })));
    }
  });

  it("is not in the server's replies, and nor is its key", () =>
    withServer(locator(), { apiKey: SECRET }, async (server) => {
      const options = { headers: { authorization: `Bearer ${SECRET}` } };
      const content = [{ type: 'image_url', image_url: { url: SIGNED } }];
      const replies = [
        await post(server, '/v1/find', { ...SEARCH, image: SIGNED }, options),
        await post(server, '/v1/chat/completions', { messages: [{ role: 'user', content }] }, options),
      ];
      for (const reply of replies) assertRefused(reply, 400, 'INVALID_REQUEST');
      for (const path of ['/', '/health', '/openapi.json', `/v1/models?key=${SECRET}`, `/gone?key=${SECRET}`]) {
        replies.push(await get(server, path));
      }
      assertNoSecret(replies);
    }));

  it("is not in an MCP tool's result", async () => {
    const server = await connect(['--model', SIGNED]);
    try {
      for (const [image, code] of [
        [SIGNED, /IMAGE_NOT_FOUND/],
        [PAGE, /MODEL_NOT_FOUND/],
      ]) {
        const result = await server.call('find', { target: RED.target, image });
        assert.match(result.content[0].text, code);
        assertNoSecret(result);
      }
    } finally {
      await server.client.close();
    }
  });
});

describe('the command', () => {
  for (const args of [
    ['serve', '--api-key', `-${SECRET}`],
    ['serve', `--apikey=${SECRET}`],
    ['serve', '--api-key', 'two', SECRET],
    ['serve', '--api-key', SECRET.repeat(200)],
    ['serve', '--host', SIGNED],
    [`--api-key=${SECRET.repeat(20)}`, 'serve'],
    ['locate', PAGE, RED.target, '--json', `--hf-token=${SECRET}`],
    ['locate', PAGE, RED.target, '--json', `--endpoint=${SIGNED}`],
    ['locate', PAGE, RED.target, '--json', '--model', SIGNED],
    ['locate', SIGNED, RED.target, '--json'],
    ['pull', SIGNED],
    ['pull', '--cache-dir', SIGNED],
    ['eval', SIGNED, '--images', 'examples', '--model', 'tiny'],
  ]) {
    it(`refuses ${args.join(' ').replace(PAGE, 'IMAGE').slice(0, 60)} without the secret`, async () => {
      const output = await vpsg(args);
      assert.equal(output.code, 2);
      assertNoSecret(output);
    });
  }

  it('reports the hub and the proxy without theirs, and NO_PROXY whole', async () => {
    const output = await vpsg(['doctor', '--json'], {
      HF_ENDPOINT: `https://mirror.example/?key=a@${SECRET}`,
      HTTPS_PROXY: `proxy.example:3128:me:${SECRET}`,
      HTTP_PROXY: `http://proxy.example/#${SECRET}`,
      NO_PROXY: 'localhost:80, ::1,10.0.0.0/8',
    });
    assert.ok(Object.values(JSON.parse(output.stdout).proxy).includes('localhost:80, ::1,10.0.0.0/8'));
    assertNoSecret(output);
  });
});
