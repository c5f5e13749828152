import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { binding, PLATFORM } from '../dist/addon/binding.js';
import { ROOT } from './support/files.js';

const { backends } = binding();
const features = PLATFORM === 'linux-x64' ? readFileSync('/proc/cpuinfo', 'utf8').split(/\s/) : [];
const run = (program, ...args) => execFileSync(program, args, { cwd: ROOT, encoding: 'utf8' });

for (const [name, feature] of [
  ['avx2', 'avx2'],
  ['avx2-emulated-vnni', 'avx2'],
  ['avx-vnni', 'avx_vnni'],
  ['avx512', 'avx512bw'],
  ['avx512-vnni', 'avx512_vnni'],
]) {
  describe(`the kernels for ${name}`, () => {
    let cases;
    before(function () {
      if (!features.includes(feature)) this.skip();
      this.timeout(600_000);
      run('cmake', '--build', 'deps/build', '--parallel', '2', '--target', `kernels-${name}`);
      cases = run(`deps/build/tests/kernels-${name}`, backends[0]).trim().split('\n').map(JSON.parse);
    });

    const of = (wanted) => {
      const found = cases.filter(({ kind }) => kind === wanted);
      assert.ok(found.length > 1);
      return found;
    };
    const within = (kind, most) => () => {
      for (const { shape, error } of of(kind)) assert.ok(error !== null && error <= most, `${shape}: ${error}`);
    };

    it("give ggml's product for Q4_K", within('nibbles', 2e-4));
    it("give ggml's product for floats", within('floats', 1e-5));
    it("give ggml's attention", within('attention', 1e-5));
    it("give ggml's recurrent layers", within('recurrent', 1e-5));
    // Arm and older x86 have none of our kernels. Patch 20.
    it("leave ggml's own attention summing halves in floats", within('halves', 1e-5));
    // Halves, in which a GPU takes its keys and values, are good to 5e-4.
    it("give ggml's attention in 16 bits", within('short', 1e-3));
    it('keep it beside a loud channel or key', within('loud', 5e-3));
    it('take on the nodes after their own that nothing else reads', within('taken', 0));
    // Rounding a bell curve that reaches 3 deviations to 8 bits costs 0.7% a side, and to fit 16-bit sums 0.9%.
    it('are within rounding of the true product for bytes', within('bytes', name.includes('vnni') ? 0.013 : 0.015));
    it('overflow no sum', within('extremes', 2e-3));
    it('give a token the same bits alone as in a batch', within('alone', 0));

    it('pass NaN on', () => {
      for (const { shape, error } of of('nan')) assert.equal(error, null, shape);
    });

    it("lose less than twice what ggml's Q8_0 does beside an outlier", () => {
      const [ours, theirs] = of('outliers');
      assert.ok(ours.error < 2 * theirs.error, `${ours.error} against ${theirs.error}`);
    });
  });
}
