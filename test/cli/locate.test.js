import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { fixture, node, ROOT, readJson, scratch } from '../support/files.js';
import { page } from '../support/pages.js';
import { RED as BUTTON } from '../support/screens.js';
import { assertInside, PAGE, RED } from '../support/tiny.js';

const vpsg = (...args) => node(['dist/cli/main.js', ...args]);
const locate = (...flags) => vpsg('locate', PAGE, RED.target, '--model', 'tiny', ...flags);

describe('vpsg locate', () => {
  it('prints the point, and says what the tiny model knows', async () => {
    const { code, stdout, stderr } = await locate();
    const [, x, y] = /^(\d+) (\d+) the red button\n$/.exec(stdout).map(Number);
    assertInside({ x, y }, RED.box);
    assert.match(stderr, /only coloured buttons/);
    assert.equal(code, 0);
  });

  it('prints a Location a line with --json', async () => {
    const image = fixture('pages/images/bootstrap_32.png');
    const { stdout } = await vpsg('locate', image, 'the yellow button', RED.target, '--model=tiny', '--json');
    const [yellow, red, ...rest] = stdout.trim().split('\n').map(JSON.parse);
    assertInside(yellow, [1170, 643, 1249, 681]);
    assertInside(red, [1097, 643, 1162, 681]);
    assert.deepEqual(rest, []);
  });

  it('passes its flags on', async () => {
    const flags = ['--json', '--zoom', '0', '--max-image-tokens', '48'];
    const guided = JSON.parse((await locate(...flags, '--seeds', '4, 5', '--alpha', '0.3')).stdout);
    assert.deepEqual(guided.view, { width: 252, height: 140 });
    assert.equal(guided.steps[0].alpha, 0.3);
    assert.equal(guided.steps[0].candidates[0].logProbs.length, 3);
    const plain = JSON.parse((await locate(...flags, '--no-guidance')).stdout);
    assert.equal(plain.steps[0].candidates[0].logProbs.length, 1);
  });

  it('draws around the point with --out, and nowhere else', async () => {
    const out = join(scratch(), 'Marked.PNG');
    const { x, y } = JSON.parse((await locate('--json', '--out', out)).stdout);
    const [before, after] = await Promise.all([PAGE, out].map((path) => sharp(path).removeAlpha().raw().toBuffer()));
    assert.equal(after.length, before.length);
    assert.deepEqual([...after.subarray(3 * (1280 * y + x)).subarray(0, 3)], [0, 0, 0]);
    for (let i = 0; i < before.length; i++) {
      if (before[i] === after[i]) continue;
      assertInside({ x: Math.floor(i / 3) % 1280, y: Math.floor(i / 3840) }, [x - 30, y - 30, x + 30, y + 30]);
    }
  });

  it('prints every element with --all, and exits with 1 where there is none', async () => {
    const [file, { data, width, height }] = [
      join(scratch(), 'twins.png'),
      page(448, 252, [BUTTON, 300, 30], [BUTTON, 40, 180]),
    ];
    await sharp(data, { raw: { width, height, channels: 3 } }).toFile(file);
    const { code, stdout } = await vpsg(
      'locate',
      file,
      'the red button',
      'the blue button',
      '--model',
      'tiny',
      '--all',
    );
    assert.match(
      stdout,
      /^3[0-6]\d [3-6]\d the red button\n[4-9]\d (1[89]|2[01])\d the red button\nnot there: the blue button\n$/,
    );
    assert.equal(code, 1);
  });

  it('shows each pass and stage on a terminal, and wipes the line after', async () => {
    const terminal = 'data:text/javascript,process.stderr.isTTY=true';
    const { stderr } = await node([
      '--import',
      terminal,
      'dist/cli/main.js',
      'locate',
      PAGE,
      RED.target,
      '--model',
      'tiny',
    ]);
    const lines = stderr.split('\r\x1b[K');
    assert.deepEqual(
      [lines[1], lines[6], lines.at(-1)],
      ['vpsg: pass 1, 1280x720: encoding the image', 'vpsg: pass 2, 640x360: answering', ''],
    );
  });

  it('exits with 1 when --find says that a target is not there', async () => {
    const { code, stdout } = await locate('the green button', '--find');
    assert.match(stdout, /^\d+ \d+ the red button\nnot there: the green button\n$/);
    assert.equal(code, 1);
    const inRegion = await locate('--find', '--json', '--region', '0,0,640,720');
    assert.deepEqual([inRegion.code, inRegion.stdout], [1, 'null\n']);
    assert.equal((await locate('--find')).code, 0);
  });

  it("traces each step's scores, as Transformers has them", async () => {
    const { image, target, steps } = readJson(fixture('golden/golden.json')).find(({ image }) => /paper/.test(image));
    const flags = ['--model=tiny', '--device=cpu', '--zoom=0', '--trace'];
    const { stdout } = await vpsg('locate', fixture('golden', image), target, ...flags);
    const [, token, ...scores] = /^1 +'' +0.550 +'(\d)' \* +(\S+) +(\S+) +(\S+)/m.exec(stdout);
    const [main, ...shuffled] = steps[0].logProbs[steps[0].token];
    const mean = shuffled.reduce((a, b) => a + b) / 3;
    assert.equal(token, steps[0].token);
    for (const [i, expected] of [main, mean, main - 0.55 * mean].entries())
      assert.ok(Math.abs(scores[i] - expected) < 0.05, `${scores[i]} is not ${expected}`);
  });

  it('does not draw over the screenshot', async () => {
    const image = join(scratch(), 'page.png');
    copyFileSync(PAGE, image);
    const { code, stderr } = await vpsg('locate', image, 'it', '--model', 'tiny', '--out', image);
    assert.equal(code, 2);
    assert.match(stderr, /overwrite/);
    assert.deepEqual(readFileSync(image), readFileSync(PAGE));
  });

  it('warns of a prompt that leaves the target out', async () => {
    assert.match((await locate('--prompt-user', 'Click {Target}')).stderr, /prompt.user has no \{target\}/);
    assert.match((await locate('--prompt-question', 'Well?')).stderr, /prompt.question has no \{target\}/);
    assert.doesNotMatch((await locate('--prompt-user', 'Click', '--prompt-system', '{target}')).stderr, /has no/);
  });

  it('exits with 2, not with "not there", if its output cannot be written', function () {
    if (!existsSync('/dev/full')) this.skip();
    const args = [join(ROOT, 'dist/cli/main.js'), 'locate', PAGE, RED.target, '--model=tiny', '--find'];
    const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe'];
    const { status, stderr } = spawnSync(process.execPath, args, { stdio });
    assert.deepEqual([status, /could not be written: ENOSPC/.test(stderr)], [2, true]);
  });

  it('writes the picture even if its reader has left', async () => {
    const out = join(scratch(), 'marked.png');
    const args = [join(ROOT, 'dist/cli/main.js'), 'locate', PAGE, RED.target, '--model=tiny', '--out', out];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'] });
    child.stdout.destroy();
    await once(child, 'exit');
    assert.equal((await sharp(out).raw().toBuffer()).length, 3 * 1280 * 720);
  });

  it('takes the image from stdin for -', () => {
    const args = [join(ROOT, 'dist/cli/main.js'), 'locate', '-', RED.target, '--model=tiny', '--json'];
    const piped = (input) => JSON.parse(spawnSync(process.execPath, args, { input }).stdout);
    assertInside(piped(readFileSync(PAGE)), RED.box);
    assert.deepEqual(piped(''), { error: { code: 'IMAGE_INVALID', message: 'stdin is empty.' } });
  });

  it('prints an error as JSON too, wherever --json stands', async () => {
    for (const [args, code, message] of [
      [['gone.png', 'it', '--json'], 'IMAGE_NOT_FOUND', /gone.png does not exist.$/],
      [[PAGE, 'it', '--fast', '--json'], 'INVALID_REQUEST', /^unknown option '--fast'/],
      [[PAGE, 'it', '--model=tiny', '--timeout=1', '--json'], 'TIMEOUT', /within 1 ms/],
      [[PAGE, 'it', '--out', '-h', '--json'], 'INVALID_REQUEST', /lacks its value/],
    ]) {
      const result = await vpsg('locate', ...args);
      const { error } = JSON.parse(result.stdout);
      assert.deepEqual([result.code, error.code], [2, code]);
      assert.match(error.message, message);
    }
  });

  it('lets no control character through --json', async () => {
    const target = `${RED.target}\x9b2J\x7f`;
    const { stdout } = await vpsg('locate', PAGE, target, '--model=tiny', '--json', '--zoom=0');
    assert.match(stdout, /^[ -~]+\n$/);
    assert.equal(JSON.parse(stdout).steps[0].target, target);
  });

  it('explains itself with --help', async () => {
    for (const { code, stdout } of [await vpsg('--help'), await vpsg('locate', '-h')]) {
      assert.equal(code, 0);
      assert.match(stdout, /^Usage: vpsg locate.*only coloured buttons.*--out/s);
    }
  });

  for (const [run, message] of [
    [() => vpsg(), /A command is needed/],
    [() => vpsg('click'), /no command 'click'/],
    [() => vpsg('locate', PAGE), /an IMAGE and a TARGET/],
    [() => vpsg('locate', PAGE, 'it', '--projector', 'a.gguf'), /--projector goes with --model/],
    [() => vpsg('locate', 'gone.png', 'it', '--model', 'tiny'), /gone.png does not exist.*IMAGE_NOT_FOUND/],
    [() => locate('--alpha', '0,5'), /--alpha must be a number/],
    [() => locate('--no-guidance', '--seeds', '1'), /cannot go with --seeds/],
    [() => locate('--out', 'marked.bmp'), /--out must be a .png/],
    [() => locate('--region', '1,2,3'), /--region must be x,y,width,height/],
    [() => locate('--model', 'qwen9'), /qwen9 is not one of .*qwen2.5-vl-3b/],
    [() => locate('--zoom', 'fast'), /--zoom must be auto, or a number/],
    [() => locate('--fast'), /--fast/],
    [() => locate('--replay-mode', 'read'), /--replay-mode goes with --replay/],
    [() => locate('--replay-frames'), /--replay-frames goes with --replay/],
    [() => locate('--click'), /--click goes with --screen/],
    [() => vpsg('locate', '--screen', '--click', '--all', 'it'), /--click cannot go with --all/],
    [() => vpsg('locate', 'gone.png', '--', '--json'), /gone.png does not exist/],
  ]) {
    it(`exits with 2 and one line: ${message.source}`, async () => {
      const { code, stdout, stderr } = await run();
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, /^vpsg: .*\n$/);
      assert.match(stderr, message);
    });
  }
});
