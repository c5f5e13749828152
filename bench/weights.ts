import { existsSync, mkdirSync } from 'node:fs';
import { type Gguf, TENSOR, writeGguf } from './gguf.js';
import { QWEN_3B, randomModel, randomProjector } from './random-model.js';

export interface Weights {
  model: string;
  /** The types in which the projector is published. */
  projectors: string[];
}

function kept(name: string, make: () => Gguf): string {
  const path = `bench/build/${name}.gguf`;
  if (!existsSync(path)) {
    console.error(`Writing ${path}`);
    mkdirSync('bench/build', { recursive: true });
    writeGguf(path, make());
  }
  return path;
}

/** Random weights in the shape of Qwen2.5-VL 3B: 4 GB, written once. */
export function random3b(): Weights {
  return {
    model: kept('random-3b-Q4_K_M', () => randomModel(QWEN_3B)),
    projectors: [
      kept('mmproj-random-3b-F16', () => randomProjector(QWEN_3B, TENSOR.f16)),
      kept('mmproj-random-3b-Q8_0', () => randomProjector(QWEN_3B, TENSOR.q8_0)),
    ],
  };
}
