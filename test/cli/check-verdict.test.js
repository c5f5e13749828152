import assert from 'node:assert/strict';
import { conclusionOf, judge } from '../../dist/cli/check-verdict.js';

const CPU = { backend: 'cpu', name: 'Processor', passedOver: [] };
const GPU = { backend: 'vulkan', name: 'Card', passedOver: [] };

function ran(device, faults = {}) {
  const results = { form: true, range: true, aim: true, 'not there': true, ...faults };
  return { device, parts: Object.entries(results).map(([part, ok]) => ({ part, ok, detail: '' })), times: {} };
}
const works = (device) => ran(device);
const misses = (device) => ran(device, { aim: false });
const imagines = (device) => ran(device, { 'not there': false });
const ends = (code, device) => ({ device, parts: [], times: {}, error: { code, message: '' } });

/** Gives the runs out in order, and expects each to be asked for. */
async function outcomeOf(asked, runs, hasGpu = true) {
  const devices = [];
  const outcome = await judge(asked, hasGpu, async (device) => runs[devices.push(device) - 1]);
  assert.deepEqual(devices, [asked, 'cpu'].slice(0, runs.length));
  return outcome;
}

describe('the verdict of vpsg check', () => {
  for (const [what, asked, runs, verdict] of [
    ['a GPU that works', 'auto', [works(GPU)], 'works'],
    ['misses on the CPU', 'auto', [misses(CPU)], 'broken'],
    ['an error on the CPU', 'auto', [ends('NOT_FINITE', CPU)], 'error'],
    ['misses on the GPU alone', 'auto', [misses(GPU), works(CPU)], 'gpu-fault'],
    ['misses on a named GPU alone', 'vulkan', [misses(GPU), works(CPU)], 'gpu-fault'],
    ['misses on both', 'auto', [misses(GPU), misses(CPU)], 'broken'],
    ['misses on the GPU, and poor refusals on the CPU', 'auto', [misses(GPU), imagines(CPU)], 'gpu-fault'],
    ['misses on the GPU, and an error on the CPU', 'auto', [misses(GPU), ends('OUT_OF_MEMORY')], 'error'],
    ['poor refusals on the GPU alone', 'auto', [imagines(GPU), works(CPU)], 'gpu-fault'],
    ['poor refusals on both', 'auto', [imagines(GPU), imagines(CPU)], 'locate-only'],
    [
      'poor refusals on the GPU, and an error on the CPU',
      'auto',
      [imagines(GPU), ends('OUT_OF_MEMORY')],
      'locate-only',
    ],
    ['too few refusals to tell', 'auto', [ran(GPU, { 'not there': null })], 'locate-only'],
    ['an error on the GPU alone', 'auto', [ends('NOT_FINITE', GPU), works(CPU)], 'gpu-fault'],
    ['an error on the GPU, and misses on the CPU', 'auto', [ends('ENGINE_FAILED', GPU), misses(CPU)], 'broken'],
    ['a GPU that auto left in the first call', 'auto', [{ ...works(CPU), failedGpu: GPU }], 'gpu-fault'],
    ['misses on the CPU after that', 'auto', [{ ...misses(CPU), failedGpu: GPU }], 'broken'],
    ['a named GPU with no room for the model', 'cuda', [ends('OUT_OF_MEMORY'), works(CPU)], 'gpu-fault'],
    ['a crash while auto loads the model', 'auto', [ends('ENGINE_CRASHED'), works(CPU)], 'gpu-fault'],
    ['a load that failed on every device', 'auto', [ends('OUT_OF_MEMORY')], 'error'],
    ['a crash while the named CPU loads the model', 'cpu', [ends('ENGINE_CRASHED')], 'error'],
    ['a named GPU that fails its trial', 'cuda', [ends('DEVICE_UNAVAILABLE'), works(CPU)], 'gpu-fault'],
    ['a prompt that is refused on a GPU', 'auto', [ends('INVALID_REQUEST', GPU)], 'error'],
    ['a run on a GPU that was stopped', 'auto', [ends('INTERRUPTED', GPU)], 'error'],
  ]) {
    it(`is ${verdict}, ${runs.length > 1 ? 'after' : 'without'} a second run, for ${what}`, async () => {
      assert.equal((await outcomeOf(asked, runs)).verdict, verdict);
    });
  }

  it('does not blame a GPU for a crash on a machine that has none', async () => {
    assert.equal((await outcomeOf('auto', [ends('ENGINE_CRASHED')], false)).verdict, 'error');
  });

  for (const [what, runs, words] of [
    ['to use the CPU, and what it cannot do there', [misses(GPU), imagines(CPU)], /--device cpu.*do not rely on find/],
    ['which parts fail on the CPU', [ends('NOT_FINITE', GPU), misses(CPU)], /profile: aim\. It fails on the CPU too/],
    ['that the GPU is not ruled out', [imagines(GPU), ends('OUT_OF_MEMORY')], /the GPU may still be at fault/],
    ['when only the full check can tell', [ran(CPU, { 'not there': null })], /without --quick/],
  ]) {
    it(`says ${what}`, async () => assert.match(conclusionOf(await outcomeOf('auto', runs), 'M').join(' '), words));
  }
});
