// A Qwen2.5-VL with Qwen's vocabulary, the published types and random weights. Its answers mean nothing.
import { fileURLToPath } from 'node:url';
import { type Gguf, readGguf, TENSOR, VALUE, type Value } from './gguf.js';
import { ones, randomTensor } from './random-tensors.js';

export interface Tower {
  width: number;
  hidden: number;
  layers: number;
  heads: number;
}

export interface Shape {
  text: Tower & { keyHeads: number };
  /** Every `fullEvery`th block attends over the whole image. */
  vision: Tower & { fullEvery: number };
}

export const QWEN_3B: Shape = {
  text: { width: 2048, hidden: 11008, layers: 36, heads: 16, keyHeads: 2 },
  vision: { width: 1280, hidden: 3420, layers: 32, heads: 16, fullEvery: 8 },
};

const VOCABULARY = fileURLToPath(new URL('../../deps/llama.cpp/models/ggml-vocab-qwen2.gguf', import.meta.url));
const VOCABULARY_SIZE = 151_936;
const [CONTROL, USER_DEFINED] = [3, 4];

/** llama.cpp carries Qwen2's vocabulary. Qwen2.5-VL's differs only in these added tokens. */
function vocabulary(): Gguf['values'] {
  const { values } = readGguf(VOCABULARY);
  const list = (key: string): Value[] =>
    (values.get(`tokenizer.ggml.${key}`) as { value: { items: Value[] } }).value.items;
  for (const [id, text, type] of [
    [151652, '<|vision_start|>', CONTROL],
    [151653, '<|vision_end|>', CONTROL],
    [151655, '<|image_pad|>', CONTROL],
    [151657, '<tool_call>', USER_DEFINED],
    [151658, '</tool_call>', USER_DEFINED],
  ] as const) {
    list('tokens')[id] = text;
    list('token_type')[id] = type;
  }
  return new Map([...values].filter(([key]) => key.startsWith('tokenizer.ggml.')));
}

function withValues(values: Gguf['values'], prefix: string, given: Record<string, Value | boolean>): Gguf['values'] {
  for (const [key, value] of Object.entries(given)) {
    const byKind = { string: VALUE.string, boolean: VALUE.bool, object: VALUE.array }[typeof value as string];
    const type = byKind ?? (/epsilon|freq_base/.test(key) ? VALUE.float32 : VALUE.uint32);
    values.set(`${prefix}.${key}`, { type, value: typeof value === 'boolean' ? Number(value) : value });
  }
  return values;
}

function addLinear({ tensors }: Gguf, name: string, from: number, to: number, type: number, bias: boolean): void {
  tensors.set(`${name}.weight`, randomTensor(name, [from, to], type, from ** -0.5));
  if (bias) tensors.set(`${name}.bias`, randomTensor(`${name}.bias`, [to], TENSOR.f32, 0.02));
}

/** Q4_K_M: Q4_K, with Q6_K for the embeddings and for half of the V and down matrices. */
export function randomModel({ text: { width, hidden, layers, heads, keyHeads } }: Shape): Gguf {
  const pairs = width / heads / 2;
  const values = withValues(withValues(vocabulary(), 'general', { architecture: 'qwen2vl' }), 'qwen2vl', {
    context_length: 128_000,
    embedding_length: width,
    block_count: layers,
    feed_forward_length: hidden,
    'attention.head_count': heads,
    'attention.head_count_kv': keyHeads,
    'attention.layer_norm_rms_epsilon': 1e-6,
    'rope.freq_base': 1e6,
    'rope.dimension_sections': { type: VALUE.int32, items: [2, 3, 3, 0].map((eighths) => (pairs * eighths) / 8) },
  });
  const file: Gguf = { values, tensors: new Map([['output_norm.weight', ones(width)]]) };
  addLinear(file, 'token_embd', width, VOCABULARY_SIZE, TENSOR.q6_k, false);
  const [eighth, keys] = [Math.floor(layers / 8), (width / heads) * keyHeads];
  for (let i = 0; i < layers; i++) {
    const finer = i < eighth || i >= Math.floor((7 * layers) / 8) || (i - eighth) % 3 === 2 ? TENSOR.q6_k : TENSOR.q4_k;
    addLinear(file, `blk.${i}.attn_q`, width, width, TENSOR.q4_k, true);
    addLinear(file, `blk.${i}.attn_k`, width, keys, TENSOR.q4_k, true);
    addLinear(file, `blk.${i}.attn_v`, width, keys, finer, true);
    addLinear(file, `blk.${i}.attn_output`, width, width, TENSOR.q4_k, false);
    for (const name of ['gate', 'up']) addLinear(file, `blk.${i}.ffn_${name}`, width, hidden, TENSOR.q4_k, false);
    addLinear(file, `blk.${i}.ffn_down`, hidden, width, finer, false);
    for (const name of ['attn', 'ffn']) file.tensors.set(`blk.${i}.${name}_norm.weight`, ones(width));
  }
  return file;
}

export function randomProjector(
  { text, vision: { width, hidden, layers, heads, fullEvery } }: Shape,
  type: number,
): Gguf {
  const values = withValues(withValues(new Map(), 'general', { architecture: 'clip' }), 'clip', {
    has_vision_encoder: true,
    projector_type: 'qwen2.5vl_merger',
    use_silu: true,
    'vision.projection_dim': text.width,
    'vision.image_size': 560,
    'vision.patch_size': 14,
    'vision.embedding_length': width,
    'vision.feed_forward_length': hidden,
    'vision.block_count': layers,
    'vision.n_wa_pattern': fullEvery,
    'vision.attention.head_count': heads,
    'vision.attention.layer_norm_epsilon': 1e-6,
    'vision.image_mean': { type: VALUE.float32, items: [0.481, 0.458, 0.408] },
    'vision.image_std': { type: VALUE.float32, items: [0.269, 0.261, 0.276] },
  });
  const file: Gguf = { values, tensors: new Map([['v.post_ln.weight', ones(width)]]) };
  for (const name of ['v.patch_embd.weight', 'v.patch_embd.weight.1']) {
    file.tensors.set(name, randomTensor(name, [14, 14, 3, width], TENSOR.f16, 0.03));
  }
  for (let i = 0; i < layers; i++) {
    for (const name of ['q', 'k', 'v', 'out']) addLinear(file, `v.blk.${i}.attn_${name}`, width, width, type, true);
    for (const name of ['gate', 'up']) addLinear(file, `v.blk.${i}.ffn_${name}`, width, hidden, type, true);
    addLinear(file, `v.blk.${i}.ffn_down`, hidden, width, type, true);
    for (const name of ['ln1', 'ln2']) file.tensors.set(`v.blk.${i}.${name}.weight`, ones(width));
  }
  addLinear(file, 'mm.0', 4 * width, 4 * width, type, true);
  addLinear(file, 'mm.2', 4 * width, text.width, type, true);
  return file;
}
