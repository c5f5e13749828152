import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import sharp from 'sharp';
import { Request } from '#lib/mcp/request.js';
import { node, ROOT, scratch, TINY_MODEL, TINY_PROJECTOR } from '../support/files.js';
import { connect } from '../support/mcp.js';
import { scene } from '../support/scenes.js';
import { assertInside } from '../support/tiny.js';

const TINY = ['--model', 'tiny'];
const [RED, GREEN] = ['the red button', 'the green button'];
const BOXES = { red: [170, 140, 250, 190], blue: [30, 30, 110, 80] };

async function saved(buttons, file = join(scratch(), 'screen.png')) {
  await sharp(scene(280, 224, buttons).data, { raw: { width: 280, height: 224, channels: 3 } }).toFile(file);
  return file;
}

describe('vpsg mcp', () => {
  let server;
  let image;
  before(async () => {
    [server, image] = await Promise.all([connect(TINY), saved(BOXES)]);
  });
  after(() => server.client.close());

  it('offers only tools that look, unless input is allowed', async () => {
    const { tools } = await server.client.listTools();
    assert.deepEqual(
      tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]),
      ['find', 'find_all', 'ask', 'wait_for'].map((name) => [name, true]),
    );
    await assert.rejects(server.result('click', { x: 1, y: 1 }), /click not found/);
  });

  it('gives a point and no picture, or null', async () => {
    const { content, structuredContent } = await server.call('find', { target: RED, image });
    assertInside(structuredContent.result, BOXES.red);
    assert.deepEqual(Object.keys(structuredContent.result), ['x', 'y', 'confidence', 'presence']);
    assert.deepEqual(content, [{ type: 'text', text: JSON.stringify(structuredContent) }]);
    assert.equal(await server.result('find', { target: GREEN, image }), null);
    const region = { x: 0, y: 0, width: 140, height: 112 };
    assert.equal(await server.result('find', { target: RED, image, region }), null);
  });

  it('sends the marked picture when asked', async () => {
    const { content, structuredContent } = await server.call('find', { target: RED, image, marked: true });
    const { x, y } = structuredContent.result;
    const pixels = await sharp(Buffer.from(content[1].data, 'base64')).removeAlpha().raw().toBuffer();
    assert.deepEqual(
      [content[1].mimeType, ...pixels.subarray(3 * (280 * y + x)).subarray(0, 3)],
      ['image/png', 0, 0, 0],
    );
  });

  it('does not see what is in ignore, and marks the picture as it was', async () => {
    const ignore = [{ x: 160, y: 130, width: 100, height: 70 }];
    const { content, structuredContent } = await server.call('find', { target: RED, image, ignore, marked: true });
    const pixels = await sharp(Buffer.from(content[1].data, 'base64')).removeAlpha().raw().toBuffer();
    assert.equal(structuredContent.result, null);
    assert.deepEqual(new Uint8Array(pixels), scene(280, 224, BOXES).data);
    const { tools } = await server.client.listTools();
    assert.ok(tools.every(({ inputSchema: { properties } }) => properties.region && properties.ignore));
  });

  it("adds the server's ignore to a call's on the live screen, but not on a file", () => {
    const clock = { x: 0, y: 0, width: 9, height: 9 };
    const video = { x: 20, y: 20, width: 90, height: 90 };
    const ignoredFor = (where) => {
      const request = new Request(undefined, { ignore: [clock] }, where, { mcpReq: {} });
      request.end();
      return request.options.ignore;
    };
    assert.deepEqual(ignoredFor({}), [clock]);
    assert.deepEqual(ignoredFor({ ignore: [video] }), [clock, video]);
    assert.deepEqual(ignoredFor({ image, ignore: [video] }), [video]);
  });

  it('holds wait_for to --timeout unless it has its own, and with --no-preload loads at the first call', async () => {
    const lazy = await connect([...TINY, '--timeout', '1', '--no-preload', '--no-guidance']);
    try {
      const messages = [];
      const onprogress = ({ message }) => messages.push(message);
      await assert.rejects(lazy.result('wait_for', { target: RED, image }, { onprogress }), /within 1 ms.*TIMEOUT/);
      assert.equal(messages[0], 'Loading the model');
      assertInside(await lazy.result('wait_for', { target: RED, image, timeout: 60_000 }), BOXES.red);
    } finally {
      await lazy.client.close();
    }
  });

  it('finds all, and answers a question', async () => {
    const [only, ...rest] = await server.result('find_all', { target: RED, image, limit: 3 });
    assertInside(only, BOXES.red);
    assert.deepEqual(rest, []);
    assert.equal((await server.result('ask', { question: RED, image })).yes, true);
    assert.equal((await server.result('ask', { question: GREEN, image })).yes, false);
  });

  it('waits until the target is there, and reports progress that grows', async () => {
    const [changing, next] = [await saved(BOXES), await saved({ green: BOXES.red })];
    const reports = [];
    const onprogress = (report) => reports.push(report) === 1 && renameSync(next, changing);
    assertInside(await server.result('wait_for', { target: GREEN, image: changing }, { onprogress }), BOXES.red);
    assert.ok(reports.some(({ message }) => message === 'Pass 1: encode'));
    assert.ok(reports.every(({ progress }, i) => i === 0 || progress > reports[i - 1].progress));
    await assert.rejects(server.result('wait_for', { target: GREEN, image, timeout: 0 }), /\[TIMEOUT\]/);
  });

  for (const [given, message] of [
    [{ target: ' ' }, /not empty/],
    [{ image: 'gone.png' }, /gone.png does not exist.*IMAGE_NOT_FOUND/],
    [{ image: TINY_MODEL }, /IMAGE_INVALID/],
    [{ display: 0 }, /image or display/],
    [{ threshold: 0 }, /threshold/],
  ]) {
    it(`says what is wrong with a call: ${message.source}`, () =>
      assert.rejects(server.result('find', { target: RED, image, ...given }), message));
  }

  it('lets no client name a replay file', async () => {
    const replay = join(scratch(), 'flow.json');
    for (const given of [{ replay }, { options: { replay } }, { replayMode: 'read' }, { replayFrames: true }]) {
      await assert.rejects(server.result('find', { target: RED, image, ...given }), /Unrecognized key/);
    }
    assert.equal(existsSync(replay), false);
  });

  it('says why there is no screen', async function () {
    if (process.platform !== 'linux') this.skip();
    await assert.rejects(server.result('find', { target: RED }), /DISPLAY is not set.*DESKTOP_UNAVAILABLE/);
  });

  it('answers while the model is still on its way, and tells a call what it waits for', async () => {
    const hub = createServer(() => {}).listen(0, '127.0.0.1');
    await once(hub, 'listening');
    const env = { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`, HF_HOME: scratch() };
    const slow = await connect(['--model', 'hf:acme/slow'], { env });
    try {
      assert.equal((await slow.client.listTools()).tools.length, 4);
      const controller = new AbortController();
      const settings = { signal: controller.signal, onprogress: ({ message }) => controller.abort(message) };
      await assert.rejects(slow.call('find', { target: RED, image }, settings), /Loading the model/);
    } finally {
      await slow.client.close();
      hub.close().closeAllConnections();
    }
  });

  it('gives each call the reason why the model did not load, until that is mended', async () => {
    const model = join(scratch(), 'tiny.gguf');
    const late = await connect(['--model', model, '--projector', TINY_PROJECTOR]);
    try {
      await assert.rejects(late.result('find', { target: RED, image }), /tiny.gguf.*MODEL_NOT_FOUND/);
      copyFileSync(TINY_MODEL, model);
      assertInside(await late.result('find', { target: RED, image }), BOXES.red);
    } finally {
      await late.client.close();
    }
  });

  it('writes only the protocol, drops a cancelled call, and exits with 0 when stdin closes in mid-call', async () => {
    const child = spawn(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'mcp', ...TINY], { stdio: 'pipe' });
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const wait = (id) => {
      const params = {
        name: 'wait_for',
        arguments: { target: GREEN, image, timeout: 1e9 },
        _meta: { progressToken: id },
      };
      send({ id, method: 'tools/call', params });
    };
    const clientInfo = { name: 'test', version: '1' };
    send({ id: 0, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
    child.stdin.write('not JSON\n');
    wait(1);
    const [exit, answered] = [once(child, 'exit'), []];
    for await (const line of createInterface(child.stdout)) {
      const { jsonrpc, id, params } = JSON.parse(line);
      assert.equal(jsonrpc, '2.0');
      if (id !== undefined) answered.push(id);
      if (params?.progressToken === 1 && params.progress === 1) {
        send({ method: 'notifications/cancelled', params: { requestId: 1 } });
        wait(2);
      }
      if (params?.progressToken === 2 && params.message.startsWith('Pass')) child.stdin.end();
    }
    assert.deepEqual([answered, await exit], [[0], [0, null]]);
  });

  it('refuses a bad flag before it serves', async () => {
    const { code, stdout, stderr } = await node(['dist/cli/main.js', 'mcp', ...TINY, '--threads', '0', '--json']);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, /threads must be/);
  });
});
