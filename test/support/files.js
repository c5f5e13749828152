import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TINY_MODEL = join(ROOT, 'deps/tiny/tiny.gguf');
export const TINY_PROJECTOR = join(ROOT, 'deps/tiny/mmproj-tiny.gguf');

export const fixture = (...parts) => join(ROOT, 'test/fixtures', ...parts);
export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

const folders = [];
process.on('exit', () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), 'vpsg-')));
  return folders.at(-1);
}

/** Runs Node to its end, whatever its exit code. */
export function node(args, options = {}) {
  return new Promise((resolve) => {
    execFile(process.execPath, args, { cwd: ROOT, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

export const script = (source, options) => node(['--input-type=module', '--eval', source], options);
