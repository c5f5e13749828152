import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { binding } from '../../dist/addon/binding.js';
import { ROOT, scratch, script } from './files.js';

const [folder] = binding().backends;
let module;

function build() {
  const output = join(scratch(), 'libcuda.so.1');
  const libraries = readdirSync(folder).filter((name) => /-ggml(-base)?\.so$/.test(name));
  const includes = ['include', 'src'].flatMap((name) => ['-isystem', `deps/llama.cpp/ggml/${name}`]);
  const flags = [
    '-std=c++17',
    '-O3',
    '-Wall',
    '-Wextra',
    '-Werror',
    '-shared',
    '-fPIC',
    '-Wl,-z,defs,-soname,libcuda.so.1',
  ];
  const files = ['test/mock-gpu.cpp', ...libraries.map((name) => join(folder, name)), '-o', output];
  execFileSync('c++', [...flags, ...includes, ...files], { cwd: ROOT });
  return output;
}

/**
 * For the tests of one `describe`. The function that it returns gives the environment of a process that has the card of
 * test/mock-gpu.cpp, and has not met it before.
 */
export function useMockGpu() {
  before(function () {
    // A real card would be taken when the mock is passed over.
    if (process.platform !== 'linux' || readdirSync(folder).some((name) => /cuda|vulkan/.test(name))) this.skip();
    module ??= build();
  });
  return (variables = {}) => ({ ...process.env, GGML_BACKEND_PATH: module, HF_HOME: scratch(), ...variables });
}

/** Runs the body of a function in a process of its own, and gives what it returns. The process must print nothing. */
export async function resultOf(body, env) {
  const source = `const { Locator } = await import('vpsg');
    const failure = ({ code, message }) => ({ code, message });
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const { code, stdout, stderr } = await script(source, { env });
  assert.deepEqual([code, stderr], [0, '']);
  return JSON.parse(stdout);
}
