import assert from 'node:assert/strict';
import { hostInProcess } from '../../dist/addon/host.js';
import { probeGpu } from '../../dist/engine/gpu-probe.js';
import { verdictOf } from '../../dist/engine/gpu-verdict.js';

describe("a GPU's trial, with no mock", () => {
  const device = { cuda: 'CUDA0', metal: 'MTL0', vulkan: 'Vulkan0' }[process.env.VPSG_TEST_DEVICE] ?? 'CPU';

  it(`is passed by ${device}, in a child process`, async () => {
    const host = Object.assign(hostInProcess(), { compareWithCpu: () => assert.fail('No child process was started') });
    const result = await probeGpu(host, device, new AbortController().signal);
    assert.deepEqual(verdictOf(result), { problem: undefined, isLasting: true });
    assert.ok(result.comparisons.length > 50);
  }).timeout(1_800_000);
});
