// Which file of a repository a quant stands for, in the styles of naming that publishers use.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pull } from 'vpsg';
import { node } from '../support/files.js';
import { useHub } from '../support/hub.js';
import { vpsgError } from '../support/tiny.js';

const vpsg = (...args) => node(['dist/cli/main.js', ...args]);
/** One for each keyword that llama.cpp's downloader passes over. */
const SIDE_FILES = [
  'mtp-m-Q4_K_M.gguf',
  'm-mtp-Q4_K_M.gguf',
  'dflash-m-Q4_K_M.gguf',
  'eagle3-m-Q4_K_M.gguf',
  'dspark-m-Q8_0.gguf',
  'm.imatrix.gguf',
  'imatrix_m.gguf',
];

describe("a repository's files", () => {
  const hub = useHub();
  const publish = (...names) => {
    hub.files = Object.fromEntries([...names, 'mmproj-F16.gguf'].map((name) => [name, Buffer.from(name)]));
  };
  const pulled = async (quant, options) => basename((await pull(`hf:acme/m${quant && `:${quant}`}`, options)).model);
  const cachedNames = async () => (await vpsg('pull')).stdout.match(/^hf:\S+/gm);

  for (const [quant, wanted, ...others] of [
    ['Q4_K_XL', 'm-UD-Q4_K_XL.gguf', 'm-Q4_K_M.gguf', 'm-UD-Q5_K_XL.gguf'],
    ['ud-q4_k_xl', 'm-UD-Q4_K_XL.gguf', 'm-Q4_K_XL.gguf'],
    ['Q4_K_XL', 'm-Q4_K_XL.gguf', 'm-UD-Q4_K_XL.gguf'],
    ['', 'm-UD-Q4_K_M.gguf', 'm-Q8_0.gguf'],
    ['', 'm.i1-Q4_K_M.gguf', 'm.i1-IQ4_XS.gguf'],
    ['i1-Q4_K_M', 'm.i1-Q4_K_M.gguf', 'm.Q4_K_M.gguf'],
    ['', 'm-q4_k_m.gguf', 'm-q4_k_s.gguf'],
    ['MXFP4', 'm-mxfp4.gguf', 'm-Q8_0.gguf'],
    ['MXFP4_MOE', 'm-MXFP4_MOE.gguf', 'm-Q8_0.gguf'],
    ['NVFP4', 'm-NVFP4.gguf', 'm-Q8_0.gguf'],
    ['TQ1_0', 'm-UD-TQ1_0.gguf', 'm-Q1_0.gguf'],
    ['Q1_0', 'm-Q1_0.gguf', 'm-TQ1_0.gguf'],
    ['F16', 'm-fp16.gguf', 'm-bf16.gguf'],
    ['Q2_K', 'm-Q2_K.gguf', 'm-Q2_K_L.gguf'],
    ['', 'm-BF16-Q4_K_M.gguf', 'm-BF16.gguf'],
    ['BF16', 'm-BF16.gguf', 'm-BF16-Q4_K_M.gguf'],
    ['', 'Q2.5-VL-Q4_K_M.gguf', 'Q2.5-VL-Q8_0.gguf'],
    ['', 'm-MTP-Q4_K_M.gguf', 'mtp-m-Q4_K_M.gguf'],
    ['', 'smtp-Q4_K_M.gguf'],
    ['', 'm-imatrix-Q4_K_M.gguf', 'imatrix.gguf'],
    ['', 'm-Q4_K_M.gguf', ...SIDE_FILES],
    ['', 'm-Q8_0.gguf', ...SIDE_FILES],
  ]) {
    it(`give ${wanted} for ${quant || 'no quant'}, beside ${others.length} more, and then from the cache`, async () => {
      publish(wanted, ...others);
      assert.equal(await pulled(quant), wanted);
      hub.requests.length = 0;
      assert.deepEqual([await pulled(quant), hub.requests], [wanted, []]);
    });
  }

  it('give no side file for a quant that only it has, nor name one as a model', async () => {
    publish('m-Q4_K_M.gguf', ...SIDE_FILES);
    await assert.rejects(pulled('Q8_0'), vpsgError('MODEL_NOT_FOUND', 'Its models are m-Q4_K_M.gguf. '));
  });

  it('give no quantised file for the type that it was made from', async () => {
    publish('m-FP16-Q4_K_M.gguf');
    await assert.rejects(pulled('F16'), vpsgError('MODEL_NOT_FOUND'));
  });

  it('are named when two fit equally, even if one is in the cache', async () => {
    publish('m-UD-Q4_K_M.gguf', 'm.i1-Q4_K_M.gguf', 'm-Q8_0.gguf');
    await pulled('UD-Q4_K_M');
    const several = 'several Q4_K_M models: m-UD-Q4_K_M.gguf, m.i1-Q4_K_M.gguf. ';
    await assert.rejects(pulled('Q4_K_M'), vpsgError('MODEL_NOT_FOUND', several));
  });

  for (const hasListing of [true, false]) {
    it(`let no cached near match stand in for the exact one, ${hasListing ? 'with' : 'without'} a listing`, async () => {
      publish('m-UD-Q4_K_XL.gguf', 'm-Q4_K_XL.gguf');
      await pulled('UD-Q4_K_XL');
      if (!hasListing) rmSync(join(hub.home, 'hub/models--acme--m/vpsg'), { recursive: true });
      const { stdout } = await vpsg('pull', '--remove', 'hf:acme/m:Q4_K_XL');
      assert.match(stdout, /not in the cache, which has hf:acme\/m:UD-Q4_K_XL/);
      process.env.HF_HUB_OFFLINE = '1';
      const warnings = [];
      const offline = await pulled('Q4_K_XL', { onWarning: (each) => warnings.push(each) }).catch(({ code }) => code);
      assert.deepEqual([offline, warnings.length], hasListing ? ['MODEL_NOT_FOUND', 0] : ['m-UD-Q4_K_XL.gguf', 1]);
      delete process.env.HF_HUB_OFFLINE;
      assert.equal(await pulled('Q4_K_XL'), 'm-Q4_K_XL.gguf');
    });
  }

  it('that another tool cached beside a model are neither listed nor removed, and keep no projector', async () => {
    publish('m-Q4_K_M.gguf');
    const { model, projector } = await pull('hf:acme/m');
    const sideFiles = [...SIDE_FILES, 'MTP/mtp-m-Q8_0.gguf'].map((name) => join(dirname(model), name));
    mkdirSync(join(dirname(model), 'MTP'));
    for (const file of sideFiles) writeFileSync(file, 'theirs');
    assert.deepEqual(await cachedNames(), ['hf:acme/m:Q4_K_M']);
    assert.match((await vpsg('pull', '--remove', 'hf:acme/m:Q8_0')).stdout, /not in the cache/);
    await vpsg('pull', '--remove', 'hf:acme/m');
    assert.deepEqual([model, projector, ...sideFiles].filter(existsSync), sideFiles);
    assert.equal(await cachedNames(), null);
  });
});
