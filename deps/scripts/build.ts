import { buildAddon } from './addon.js';
import { buildLibraries } from './libraries.js';
import { prepareSource } from './source.js';
import { checkToolchain } from './toolchain.js';

try {
  checkToolchain();
  const source = prepareSource();
  buildLibraries(source);
  buildAddon(source);
} catch (error) {
  console.error(`vpsg: the build failed: ${(error as Error).message}`);
  process.exitCode = 1;
}
