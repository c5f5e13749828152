// Back ends choose a kernel by type, head size and number of tokens, so each of those that real models use has a case.
// The graphs follow llama.cpp's tools/mtmd/models/qwen3vl.cpp, src/llama-graph.cpp and src/models/qwen35.cpp.
#include "probe-cases.h"

#include <cmath>

namespace vpsg {
namespace {

using Context = ggml_context*;

// A plain step, a guided step of four routes, and a batch that fills some tiles and leaves one partly empty.
constexpr int kTokenCounts[] = {1, 4, 136};
constexpr int kCacheCells = 512;
// A prime, so that the indices below it all differ.
constexpr int kPrime = 1021;

ggml_tensor* product(Context context, ProbeInputs& inputs, ggml_type type, int columns, int tokens) {
  return ggml_mul_mat(context, inputs.matrix(type, columns, 1024), inputs.normal({columns, tokens}));
}

// Takes [head size, heads, tokens, slices], and gives attention's order, in which the tokens come before the heads.
ggml_tensor* byHead(Context context, ggml_tensor* x) {
  return ggml_permute(context, x, 0, 2, 1, 3);
}

// Scores have a deviation of 2, so that a few keys matter most and a mix-up of keys shows.
float scaleFor(int headSize) {
  return 2 / std::sqrt(static_cast<float>(headSize));
}

// Metal has a kernel for larger attentions only (ggml_metal_op_flash_attn_ext_use_tensor), so the heads are many.
ggml_tensor* encoderAttention(Context context, ProbeInputs& inputs, int headSize, int patches, int windows) {
  const ProbeInputs::Shape shape{headSize, 8, patches, windows};
  ggml_tensor* q = byHead(context, inputs.normal(shape));
  ggml_tensor* k = ggml_cast(context, byHead(context, inputs.normal(shape)), GGML_TYPE_F16);
  ggml_tensor* v = ggml_cast(context, byHead(context, inputs.normal(shape)), GGML_TYPE_F16);
  ggml_tensor* result = ggml_flash_attn_ext(context, q, k, v, nullptr, scaleFor(headSize), 0, 0);
  ggml_prec_set_acc(result, GGML_PREC_F32);
  return result;
}

// Several routes share one cache, and each has a list of its rows there.
ggml_tensor* decoderAttention(Context context, ProbeInputs& inputs, int headSize, int tokens, int routes) {
  const ProbeInputs::Shape cache{headSize, headSize == 256 ? 2 : 8, routes > 1 ? 2 * kCacheCells : kCacheCells};
  ggml_tensor* q = byHead(context, inputs.normal({headSize, headSize == 256 ? 8 : 16, tokens, routes}));
  ggml_tensor* k = byHead(context, inputs.normal(cache, 1, GGML_TYPE_F16));
  ggml_tensor* v = byHead(context, inputs.normal(cache, 1, GGML_TYPE_F16));
  ggml_tensor* mask = inputs.causalMask(kCacheCells, tokens, routes);
  ggml_tensor* rows = routes > 1 ? inputs.indices(GGML_TYPE_I32, {kCacheCells, routes}, kPrime) : nullptr;
  ggml_tensor* result = rows ? ggml_flash_attn_ext_rows(context, q, k, v, mask, rows, scaleFor(headSize), 0, 0)
                             : ggml_flash_attn_ext(context, q, k, v, mask, scaleFor(headSize), 0, 0);
  ggml_prec_set_acc(result, GGML_PREC_F32);
  return result;
}

ggml_tensor* attentionByProducts(Context context, ProbeInputs& inputs) {
  const ProbeInputs::Shape shape{80, 2, 200};
  ggml_tensor* q = byHead(context, inputs.normal(shape));
  ggml_tensor* k = byHead(context, inputs.normal(shape));
  ggml_tensor* v = ggml_cont(context, ggml_permute(context, inputs.normal(shape), 1, 2, 0, 3));
  ggml_tensor* weights = ggml_soft_max_ext(context, ggml_mul_mat(context, k, q), nullptr, scaleFor(80), 0);
  return ggml_mul_mat(context, v, weights);
}

ggml_tensor* patchEmbedding(Context context, ProbeInputs& inputs) {
  ggml_tensor* kernel = inputs.normal({16, 16, 3, 128}, 0.04f, GGML_TYPE_F16);
  ggml_tensor* patches = ggml_conv_2d(context, kernel, inputs.normal({224, 160, 3}), 16, 16, 0, 0, 1, 1);
  ggml_tensor* table = ggml_permute(context, inputs.normal({128, 48, 48}), 2, 0, 1, 3);
  const uint32_t mode = GGML_SCALE_MODE_BILINEAR | uint32_t{GGML_SCALE_FLAG_ALIGN_CORNERS};
  return ggml_add(context, patches, ggml_interpolate(context, table, 14, 10, 128, 1, mode));
}

ggml_tensor* rotation(Context context, ProbeInputs& inputs, int mode, int headSize, int rotated,
                      std::vector<int> parts) {
  constexpr int kTokens = 70;
  ggml_tensor* x = inputs.normal({headSize, 4, kTokens});
  ggml_tensor* positions = inputs.indices(GGML_TYPE_I32, {4 * kTokens}, kPrime);
  return ggml_rope_multi(context, x, positions, nullptr, rotated, parts.data(), mode, 32768, 10000, 1, 0, 1, 32, 1);
}

ggml_tensor* encoderFeedForward(Context context, ProbeInputs& inputs) {
  ggml_tensor* x = ggml_norm(context, inputs.normal({1024, 136}), 1e-6f);
  x = ggml_add(context, ggml_mul(context, x, inputs.normal({1024})), inputs.normal({1024}));
  x = ggml_mul_mat(context, inputs.matrix(GGML_TYPE_F16, 1024, 256), x);
  return ggml_gelu(context, ggml_add(context, x, inputs.normal({256})));
}

ggml_tensor* decoderFeedForward(Context context, ProbeInputs& inputs, int tokens) {
  ggml_tensor* x = ggml_rms_norm(context, inputs.normal({2048, tokens}), 1e-6f);
  x = ggml_mul(context, x, inputs.normal({2048}));
  ggml_tensor* gate = ggml_mul_mat(context, inputs.matrix(GGML_TYPE_Q4_K, 2048, 256), x);
  ggml_tensor* up = ggml_mul_mat(context, inputs.matrix(GGML_TYPE_Q4_K, 2048, 256), x);
  return ggml_add(context, ggml_swiglu_split(context, gate, up), inputs.normal({256, tokens}));
}

ggml_tensor* cacheWrite(Context context, ProbeInputs& inputs) {
  ggml_tensor* rows = ggml_get_rows(context, inputs.normal({192, kPrime}), inputs.indices(GGML_TYPE_I32, {700}, 997));
  rows = ggml_pad(context, rows, 64, 0, 0, 0);
  ggml_tensor* cache = inputs.normal({256, kPrime}, 1, GGML_TYPE_F16);
  cache = ggml_set_rows(context, cache, rows, inputs.indices(GGML_TYPE_I64, {700}, kPrime));
  return ggml_cast(context, cache, GGML_TYPE_F32);
}

ggml_tensor* convolution(Context context, ProbeInputs& inputs, int tokens) {
  ggml_tensor* x = ggml_transpose(context, inputs.normal({1024, tokens}));
  x = ggml_concat(context, inputs.normal({3, 1024}), x, 0);
  return ggml_silu(context, ggml_ssm_conv(context, x, inputs.normal({4, 1024}, 0.5f)));
}

// The result holds the outputs and then the new state. Queries are left long, so that the two are of one size.
// CUDA takes its tensor cores only for 16 key heads: see select_gdn_mma_path.
ggml_tensor* deltaNet(Context context, ProbeInputs& inputs, int tokens) {
  const ProbeInputs::Shape heads{128, 16, tokens};
  const ProbeInputs::Shape scalars{1, 16, tokens};
  ggml_tensor* q = ggml_rms_norm(context, inputs.normal(heads), 1e-6f);
  ggml_tensor* k = ggml_scale(context, ggml_rms_norm(context, inputs.normal(heads), 1e-6f), 1 / std::sqrt(128.0f));
  ggml_tensor* v = inputs.normal(heads);
  ggml_tensor* decay = ggml_scale(context, ggml_softplus(context, inputs.normal(scalars)), -0.02f);
  ggml_tensor* beta = ggml_sigmoid(context, inputs.normal(scalars));
  return ggml_gated_delta_net(context, q, k, v, decay, beta, inputs.normal({128, 128, 16}, 0.3f), 1);
}

// The operations of Reducer::logProbs, on Qwen3.5's vocabulary. The logarithms are moved to lie around 0.
ggml_tensor* wideSoftmax(Context context, ProbeInputs& inputs) {
  constexpr int kVocabulary = 248320;
  ggml_tensor* probabilities = ggml_soft_max(context, inputs.normal({kVocabulary, 2}));
  ggml_tensor* logs = ggml_log(context, ggml_scale_bias(context, probabilities, kVocabulary, 1e-30f));
  ggml_tensor* total = ggml_sum_rows(context, probabilities);
  return ggml_div(context, ggml_sub(context, logs, total), total);
}

std::string onTokens(int tokens) {
  return tokens == 1 ? " on one token" : " on " + std::to_string(tokens) + " tokens";
}

}  // namespace

std::vector<ProbeCase> probeCases() {
  std::vector<ProbeCase> cases;
  const auto add = [&](const std::string& operation, auto build, auto... arguments) {
    cases.push_back(
        {operation, [=](Context context, ProbeInputs& inputs) { return build(context, inputs, arguments...); }});
  };

  for (const int tokens : kTokenCounts) {
    for (const ggml_type type : {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_Q8_0, GGML_TYPE_Q6_K,
                                 GGML_TYPE_Q5_K, GGML_TYPE_Q4_K, GGML_TYPE_Q4_0, GGML_TYPE_IQ4_XS}) {
      add(std::string("a matrix of ") + ggml_type_name(type) + onTokens(tokens), product, type, 2048, tokens);
    }
    for (const int headSize : {128, 256}) {
      const std::string name = "attention with heads of " + std::to_string(headSize) + onTokens(tokens);
      add(name, decoderAttention, headSize, tokens, 1);
      add(name + " of several routes", decoderAttention, headSize, tokens, 2);
    }
    add("the decoder's feed-forward layer" + onTokens(tokens), decoderFeedForward, tokens);
    add("the recurrent layers' convolution" + onTokens(tokens), convolution, tokens);
    add("the recurrent layers' state" + onTokens(tokens), deltaNet, tokens);
  }

  add("a matrix of q4_K with rows of 11008", product, GGML_TYPE_Q4_K, 11008, 40);
  // These rows are no whole number of blocks, so a Q8_0 projector holds them as halves.
  add("a matrix of f16 with rows of 3420", product, GGML_TYPE_F16, 3420, 72);
  add("a matrix of f16 with rows of 4304", product, GGML_TYPE_F16, 4304, 72);
  for (const int headSize : {64, 72, 80}) {
    add("attention with heads of " + std::to_string(headSize), encoderAttention, headSize, 600, 1);
  }
  add("attention with heads of 64 on whole tiles", encoderAttention, 64, 640, 1);
  add("attention in windows", encoderAttention, 80, 64, 6);
  add("attention by matrix products", attentionByProducts);
  add("the patch embedding", patchEmbedding);
  add("the encoder's feed-forward layer", encoderFeedForward);
  add("the encoder's positions", rotation, GGML_ROPE_TYPE_VISION, 72, 36, std::vector{18, 18, 18, 18});
  add("Qwen2.5-VL's positions", rotation, GGML_ROPE_TYPE_MROPE, 128, 128, std::vector{16, 24, 24, 0});
  add("Qwen3-VL's positions", rotation, GGML_ROPE_TYPE_IMROPE, 128, 128, std::vector{24, 20, 20, 0});
  add("Qwen3.5's positions", rotation, GGML_ROPE_TYPE_IMROPE, 256, 64, std::vector{11, 11, 10, 0});
  add("a write to the cache", cacheWrite);
  add("the softmax over a vocabulary", wideSoftmax);
  return cases;
}

}  // namespace vpsg
