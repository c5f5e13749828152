// The replay files of earlier releases, which `replay` may still name.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Locator } from 'vpsg';
import { fixture, readJson, scratch } from '../support/files.js';
import { assertInside, PAGE, RED, useTiny, vpsgError } from '../support/tiny.js';

const SAVED = readFileSync(fixture('replay-1.json'), 'utf8');
const [HEAD, ENTRY, TAIL] = SAVED.split('\n');
const entryFor = (target) => ENTRY.replace('the red button', target);
const fileOf = (...lines) => `${[HEAD, ...lines, TAIL].join('\n')}\n`;

describe('a replay file of version 1', () => {
  const tiny = useTiny();
  let bare;
  before(async () => {
    bare = await Locator.open();
  });
  after(() => bare.close());

  function saved(contents, name = 'flow.json', mode = 0o644) {
    const file = join(scratch(), name);
    writeFileSync(file, contents, { mode });
    return file;
  }
  const folderOf = (file, name = 'flow.replay') => join(dirname(file), name);
  const answersIn = (folder) =>
    readdirSync(join(folder, 'answers')).map((name) => readJson(join(folder, 'answers', name)));
  const open = (replay) => assert.rejects(bare.find(PAGE, RED.target, { replay }), vpsgError('MODEL_NEEDED'));

  it("is never clicked from or written, and each click is carried over until the model's answer replaces it", async () => {
    const contents = fileOf(`${ENTRY},`, entryFor('Next'));
    const replay = saved(contents);
    const summary = () =>
      answersIn(folderOf(replay))
        .map(({ question, picture }) => `${question.target} ${picture ? 'confirmed' : 'carried'}`)
        .sort();
    await assert.rejects(bare.find(PAGE, RED.target, { replay }), vpsgError('MODEL_NEEDED', 'yet to confirm'));
    assert.deepEqual(summary(), ['Next carried', 'the red button carried']);
    for (const { answer } of answersIn(folderOf(replay))) assert.deepEqual([answer.x, answer.y], [1195, 594]);

    assert.equal((await tiny().locate(PAGE, RED.target, { replay, guidance: false })).replayed, undefined);
    assertInside(await bare.locate(PAGE, RED.target, { replay }), RED.box);
    await open(replay);
    assert.deepEqual(summary(), ['Next carried', 'the red button confirmed']);
    assert.equal(readFileSync(replay, 'utf8'), contents);
  });

  it("is not carried over under 'read' or 'only'", async () => {
    const replay = saved(SAVED);
    await assert.rejects(
      bare.find(PAGE, RED.target, { replay, replayMode: 'only' }),
      vpsgError('REPLAY_MISS', 'yet to confirm'),
    );
    await tiny().find(PAGE, RED.target, { replay, replayMode: 'read', guidance: false });
    assert.equal(existsSync(folderOf(replay)), false);
  });

  it('stands for a folder beside it, whatever its name, and also when it does not exist', async () => {
    for (const [name, folder] of [
      ['Flow.JSON', 'Flow.replay'],
      ['clicks', 'clicks.replay'],
      ['flow.replay', 'flow.replay.replay'],
    ]) {
      const replay = saved(SAVED, name);
      await open(replay);
      assert.equal(answersIn(folderOf(replay, folder)).length, 1);
    }
    const replay = join(scratch(), 'flow.json');
    await tiny().find(PAGE, RED.target, { replay, guidance: false });
    assert.deepEqual(readdirSync(dirname(replay)), ['flow.replay']);
  });

  const huge = JSON.parse(ENTRY);
  for (const box of [huge.area, huge.element]) Object.assign(box, { width: 10_000, height: 10_000 });

  for (const [name, contents, count] of [
    ['a BOM, CRLF and indentation', `\uFEFF${JSON.stringify(JSON.parse(SAVED), null, 2).replaceAll('\n', '\r\n')}`, 1],
    ['CRLF and empty lines', fileOf('', ENTRY, '').replaceAll('\n', '\r\n'), 1],
    ['its last line deleted', fileOf(`${ENTRY},`), 1],
    ['the lines of two branches', fileOf(`${ENTRY},`, entryFor('Next'), entryFor('Back')), 3],
    ['patches that claim 10000x10000, which are not unpacked', fileOf(JSON.stringify(huge)), 1],
  ]) {
    it(`opens with ${name}`, async () => {
      const replay = saved(contents);
      await open(replay);
      assert.equal(answersIn(folderOf(replay)).length, count);
    });
  }

  it('opens when it is empty', () => open(saved('')));

  for (const [contents, cause] of [
    ['{"name": "my-app"}', /format must be 'vpsg-replay'/],
    ['{"format": "vpsg-replay", "version": 2, "entries": []}', /version must be 1/],
    ['{"format": "vpsg-replay", "version": 1, "entr', /not JSON/],
    ['{"format": "vpsg-replay", "version": 1, "entries": [{"target": "the red button", "prompt": {}}]}', /entry.point/],
    [fileOf('<<<<<<< HEAD', ENTRY, '=======', entryFor('Next'), '>>>>>>> other'), /line 2 begins a merge conflict/],
  ]) {
    it(`is refused with ${cause}, and left as it is`, async () => {
      const replay = saved(contents);
      await assert.rejects(tiny().find(PAGE, RED.target, { replay }), vpsgError('FILE_INVALID', replay, cause));
      assert.equal(readFileSync(replay, 'utf8'), contents);
    });
  }

  it("keeps its mode, gives the folder no wider one, and loses a killed writer's draft", async () => {
    const replay = saved(SAVED, 'flow.json', 0o400);
    const draft = `${replay}.${randomUUID()}.tmp`;
    writeFileSync(draft, '{');
    await tiny().find(PAGE, RED.target, { replay, guidance: false });
    assert.deepEqual([statSync(replay).mode & 0o777, statSync(folderOf(replay)).mode & 0o777], [0o400, 0o700]);
    assert.equal(existsSync(draft), false);
  });
});
