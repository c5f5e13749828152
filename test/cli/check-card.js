// Preloaded into `vpsg check` and its children. It makes the CPU pass for a card that goes wrong once it has the model,
// in the way that VPSG_TEST_CARD names.
import { VpsgError } from '../../dist/base/errors.js';
import { Runtime } from '../../dist/engine/runtime.js';

const NAME = 'Card `9` <img src=x> | @all';
const FAULT = 'C:\\Users\\Jo Doe\\driver.dll said:\n# [no](http://falcon.corp)';

const FAULTS = {
  misses(runtime) {
    runtime.profile = { ...runtime.profile, range: 1000 };
  },
  throws() {
    throw new VpsgError('NOT_FINITE', FAULT);
  },
  dies() {
    process.stderr.write('/home/Jo Doe/ggml/ggml-cuda.cu:97: CUDA error\n', () => process.kill(process.pid, 'SIGKILL'));
    return new Promise(() => {});
  },
  hangs() {
    process.kill(process.ppid, 'SIGINT');
    return new Promise(() => {});
  },
  'falls back'(runtime) {
    runtime.device = { backend: 'cpu', name: 'Processor', passedOver: [{ backend: 'cuda', reason: FAULT }] };
  },
};

const { open } = Runtime;
Runtime.open = async (settings, connect) => {
  const runtime = await open({ ...settings, device: 'cpu' }, connect);
  if (settings.device === 'cpu') return runtime;
  runtime.device = { backend: 'cuda', name: NAME, passedOver: [] };
  const use = runtime.use.bind(runtime);
  runtime.use = async (...args) => {
    await FAULTS[process.env.VPSG_TEST_CARD](runtime);
    return use(...args);
  };
  return runtime;
};
