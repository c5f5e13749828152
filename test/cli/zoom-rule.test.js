// The release before rule 2 for closer looks wrote the files of fixtures/results/zoom-rule-1, with --limit 2.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runSettings } from '../../dist/eval/settings.js';
import { QWEN_2_5_VL, QWEN_3_VL, TINY } from '../../dist/models/profiles.js';
import { locateSettings } from '../../dist/options/locate.js';
import { openSettings } from '../../dist/options/open.js';
import { fixture, node, ROOT, scratch, TINY_MODEL, TINY_PROJECTOR } from '../support/files.js';

const filesOf = (name) => ['--model', fixture(name, 'model.gguf'), '--projector', fixture(name, 'mmproj.gguf')];
const CASES = [fixture('release/cases.json'), '--images', fixture('release/images')];
const COMMON = [...CASES, '--no-find', '--max-image-tokens', '16', '--limit', '3'];
const RUNS = {
  'Qwen3-VL': { flags: filesOf('qwen3'), zoomed: 'ed04198a', onePass: 'd74cb2a2' },
  'GUI-Owl': { flags: [...filesOf('qwen3'), '--profile', 'gui-owl-1.5'], zoomed: 'd525e21b', onePass: 'd3fa7785' },
  'Qwen3.5': { flags: filesOf('qwen35'), zoomed: '1c56c2c5', onePass: '9b940151' },
};
const OTHER_RULE = /holds results made with another rule for closer looks and tiles/;

const nameOf = (digest) => `vpsg-eval-${digest}.jsonl`;
const stored = (digest) => fixture('results/zoom-rule-1', nameOf(digest));
const evaluate = (args, cwd) => node([join(ROOT, 'dist/cli/main.js'), 'eval', ...args], { cwd });

/** Runs `eval` in a folder that holds a copy of a stored file. */
async function beside(digest, args) {
  const cwd = scratch();
  const copy = join(cwd, nameOf(digest));
  copyFileSync(stored(digest), copy);
  const run = await evaluate(args, cwd);
  const isUntouched = readFileSync(copy).equals(readFileSync(stored(digest)));
  return { ...run, cwd, isUntouched, files: readdirSync(cwd) };
}

describe('results from before the rule for closer looks changed', () => {
  for (const [model, { flags, zoomed }] of Object.entries(RUNS)) {
    it(`are refused for ${model} with zoom, by their default name or with --out`, async () => {
      for (const out of [[], ['--out', nameOf(zoomed)]]) {
        const { code, stderr, isUntouched, files } = await beside(zoomed, [...COMMON, ...flags, ...out]);
        assert.match(stderr, OTHER_RULE);
        assert.deepEqual([code, isUntouched, files], [2, true, [nameOf(zoomed)]]);
      }
    });

    it(`are still merged and reported for ${model}`, async () => {
      const { stdout, cwd } = await beside(zoomed, ['--merge', nameOf(zoomed), '--report', 'a.html', '--json']);
      assert.equal(JSON.parse(stdout).cases, 2);
      assert.match(readFileSync(join(cwd, 'a.html'), 'utf8'), /2 of 5 cases/);
    });
  }

  it('are not merged with those of today, which record their rule', async () => {
    const { flags, zoomed } = RUNS['Qwen3-VL'];
    const { stdout, cwd } = await beside(zoomed, [...COMMON, ...flags, '--out', 'new.jsonl', '--json']);
    assert.equal(JSON.parse(stdout).settings.zoomRule, 2);
    const { code, stderr } = await evaluate(['--merge', nameOf(zoomed), 'new.jsonl'], cwd);
    assert.match(stderr, OTHER_RULE);
    assert.equal(code, 2);
  });

  it('do not stand in the way of another command', async () => {
    const { flags, zoomed } = RUNS['Qwen3-VL'];
    const { code, isUntouched, files } = await beside(zoomed, [...COMMON, ...flags, '--zoom', '1']);
    assert.deepEqual([code, isUntouched, files.length], [0, true, 2]);
  });

  it('are resumed under their name if they have one pass, and the prompt has stayed', async () => {
    const { flags, onePass } = RUNS['Qwen3-VL'];
    const { code, stderr, files } = await beside(onePass, [...COMMON, ...flags, '--zoom', '0']);
    assert.match(stderr, /which has 2 of the 3 cases/);
    assert.deepEqual([code, files], [0, [nameOf(onePass)]]);
  });

  for (const [model, reason] of [
    ['GUI-Owl', /other settings: profile differs in tools\. /],
    ['Qwen3.5', /other settings: prompt is /],
  ]) {
    it(`are not mixed with ${model}'s new prompt, even in one pass`, async () => {
      const { flags, onePass } = RUNS[model];
      const args = [...COMMON, ...flags, '--zoom', '0'];
      const named = await beside(onePass, [...args, '--out', nameOf(onePass)]);
      assert.match(named.stderr, reason);
      assert.deepEqual([named.code, named.isUntouched], [2, true]);
      const unnamed = await beside(onePass, args);
      assert.deepEqual([unnamed.code, unnamed.isUntouched, unnamed.files.length], [0, true, 2]);
    });
  }
});

describe('the rule for closer looks', () => {
  for (const [what, expected, profile, zoom, threshold] of [
    ['a budget for closer looks', 2, QWEN_3_VL, 'auto', null],
    ['that budget and a number of passes', 2, QWEN_3_VL, 1, null],
    ['that budget and one pass', undefined, QWEN_3_VL, 0, 0.5],
    ['no such budget', undefined, QWEN_2_5_VL, 'auto', null],
    ['no such budget, where find may skip tiles', 2, QWEN_2_5_VL, 'auto', 0.5],
    ['no such budget, where find skips none', undefined, QWEN_2_5_VL, 2, 0.5],
    ["tiny's own profile", undefined, TINY, 'auto', 0.5],
    ['tiny with such a budget', 2, { ...TINY, zoomImageTokens: 64 }, 'auto', null],
  ]) {
    it(`is ${expected ? '' : 'not '}recorded for ${what}`, async () => {
      const isTiny = profile.prompt === TINY.prompt;
      const pair = { model: TINY_MODEL, projector: TINY_PROJECTOR, isTiny, family: { profile } };
      const runtime = { pair, profile, settings: openSettings({ model: 'tiny' }) };
      const design = { zoom, threshold, variants: [], shuffled: null };
      assert.equal((await runSettings('eval', runtime, locateSettings(), design, [])).zoomRule, expected);
    });
  }
});
