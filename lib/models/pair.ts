// Finds a model and its projector, and checks that they belong together before llama.cpp loads them.
import { fileURLToPath } from 'node:url';
import { show } from '../arguments.js';
import { VpsgError } from '../errors.js';
import { type Gguf, readGguf } from './gguf.js';
import { type Profile, QWEN_2_5_VL, TINY } from './profiles.js';

export interface Pair {
  model: string;
  projector: string;
  profile: Profile;
}

function bundled(name: string): string {
  return fileURLToPath(new URL(`../../deps/tiny/${name}`, import.meta.url));
}

function isProjector({ values }: Gguf): boolean {
  return values['general.architecture'] === 'clip';
}

function expectValue({ path, values }: Gguf, key: string, expected: string): void {
  if (values[key] === expected) return;
  const found = `${path} has the ${key} ${show(values[key])}`;
  throw new VpsgError('MODEL_UNSUPPORTED', `${found}, but vpsg runs Qwen2.5-VL, which has ${show(expected)}.`);
}

function checkRoles(model: Gguf, projector: Gguf | undefined): void {
  const misplaced = [];
  if (isProjector(model)) misplaced.push(`${model.path} is a projector, but was given as the model.`);
  if (projector && !isProjector(projector)) {
    misplaced.push(`${projector.path} is a model, but was given as the projector.`);
  }
  if (misplaced.length === 0) return;
  const advice = misplaced.length === 2 ? 'They are swapped.' : 'The projector is the file with mmproj in its name.';
  throw new VpsgError('MODEL_MISMATCH', [...misplaced, advice].join(' '));
}

function checkWidths(model: Gguf, projector: Gguf): void {
  const gives = projector.values['clip.vision.projection_dim'];
  const takes = model.values['qwen2vl.embedding_length'];
  if (gives === takes) return;
  throw new VpsgError(
    'MODEL_MISMATCH',
    `${projector.path} gives ${gives}-wide embeddings, but ${model.path} takes ${takes}. ` +
      'Use the projector published with the model.',
  );
}

/** mtmd takes these for optional, and then crashes or computes something else without them. */
function checkTensors({ path, values, tensors }: Gguf): void {
  const present = new Set(tensors);
  const expect = (name: string): void => {
    if (!present.has(name)) throw new VpsgError('MODEL_INVALID', `${path} is damaged: it lacks the tensor ${name}.`);
  };
  const blocks = Number(values['clip.vision.block_count']);
  if (!(blocks > 0)) throw new VpsgError('MODEL_INVALID', `${path} is damaged: it says that it has no blocks.`);
  for (const name of ['patch_embd.weight', 'patch_embd.weight.1', 'post_ln.weight']) expect(`v.${name}`);
  for (let i = 0; i < blocks; i++) {
    for (const part of ['ln1', 'ln2']) expect(`v.blk.${i}.${part}.weight`);
    for (const part of ['attn_q', 'attn_k', 'attn_v', 'attn_out', 'ffn_gate', 'ffn_up', 'ffn_down']) {
      expect(`v.blk.${i}.${part}.weight`);
      expect(`v.blk.${i}.${part}.bias`);
    }
  }
}

export async function findPair(name: string, projectorPath: string | undefined): Promise<Pair> {
  const tiny = name === 'tiny';
  const model = await readGguf(tiny ? bundled('tiny.gguf') : name);
  const given = projectorPath ?? (tiny ? bundled('mmproj-tiny.gguf') : undefined);
  const projector = given === undefined ? undefined : await readGguf(given);
  checkRoles(model, projector);
  expectValue(model, 'general.architecture', 'qwen2vl');
  if (!projector) throw new TypeError(`projector must be the path of the mmproj GGUF published with ${model.path}`);
  expectValue(projector, 'clip.projector_type', 'qwen2.5vl_merger');
  expectValue(projector, 'clip.vision.patch_size', '14');
  checkWidths(model, projector);
  checkTensors(projector);
  const profile = model.values['general.name'] === 'vpsg-tiny' ? TINY : QWEN_2_5_VL;
  return { model: model.path, projector: projector.path, profile };
}
