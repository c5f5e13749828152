// The short convolution over time in Qwen3.5's recurrent layers. llama.cpp lays its input out with time along the rows,
// and its result with channels along them, so both ends are transpositions. ggml does those a value at a time.
#include <algorithm>

#include "floats.h"
#include "simd.h"

namespace vpsg {
namespace {

using namespace simd;

constexpr int kChannels = 64;  // in a task
constexpr int kTokens = 64;    // at a time
constexpr int kMaxTaps = 8;

struct Scratch {
  float taps[kMaxTaps][kChannels];
  float inputs[kTokens + kMaxTaps][kChannels];
};

float* floatsAt(const ggml_tensor* tensor, int64_t row, int64_t sequence) {
  return reinterpret_cast<float*>(rowOf(tensor, row, sequence));
}

// The input is [sequences, channels, time], and the result [sequences, tokens, channels].
void convolve(const ggml_tensor* op, const Plan&, int task, const void*, void* memory) {
  Scratch& scratch = *static_cast<Scratch*>(memory);
  const ggml_tensor* input = op->src[0];
  const int taps = op->src[1]->ne[0];
  const int64_t channel = task % (op->ne[0] / kChannels) * kChannels;
  const int64_t sequence = task / (op->ne[0] / kChannels);
  transpose(floatsAt(op->src[1], channel, 0), taps, scratch.taps[0], kChannels, kChannels, taps);
  for (int64_t first = 0; first < op->ne[1]; first += kTokens) {
    const int tokens = std::min<int64_t>(kTokens, op->ne[1] - first);
    const float* window = floatsAt(input, channel, sequence) + first;
    transpose(window, input->ne[0], scratch.inputs[0], kChannels, kChannels, tokens + taps - 1);
    for (int t = 0; t < tokens; t++) {
      for (int lane = 0; lane < kChannels; lane += kLanes) {
        Floats sum = all(0);
        for (int tap = 0; tap < taps; tap++) {
          sum = addProduct(sum, load(scratch.inputs[t + tap] + lane), load(scratch.taps[tap] + lane));
        }
        store(floatsAt(op, first + t, sequence) + channel + lane, sum);
      }
    }
  }
}

bool isConvolution(const ggml_tensor* op) {
  return op->op == GGML_OP_SSM_CONV && op->ne[0] % kChannels == 0 && op->src[1]->ne[0] <= kMaxTaps &&
         op->src[1]->type == GGML_TYPE_F32 && ggml_is_contiguous(op->src[0]) && ggml_is_contiguous(op->src[1]);
}

Plan planConvolution(const ggml_tensor* op, int) {
  return {0, static_cast<int>(op->ne[0] / kChannels * op->ne[2]), 0, sizeof(Scratch)};
}

// Each channel's row is its last few inputs, and then those of the batch, which come as a transposed view.
void join(const ggml_tensor* op, const Plan&, int task, const void*, void*) {
  const ggml_tensor* earlier = op->src[0];
  const ggml_tensor* batch = op->src[1];
  const int64_t channel = task % (op->ne[1] / kChannels) * kChannels;
  const int64_t sequence = task / (op->ne[1] / kChannels);
  for (int64_t row = channel; row < channel + kChannels; row++) {
    std::copy_n(floatsAt(earlier, row, sequence), earlier->ne[0], floatsAt(op, row, sequence));
  }
  float* rest = floatsAt(op, channel, sequence) + earlier->ne[0];
  transpose(floatsAt(batch, channel, sequence), batch->nb[0] / sizeof(float), rest, op->ne[0], batch->ne[0], kChannels);
}

bool isJoin(const ggml_tensor* op) {
  if (op->op != GGML_OP_CONCAT || op->type != GGML_TYPE_F32) return false;
  const bool isAlongRows = op->op_params[0] == 0;
  return isAlongRows && op->src[1]->nb[1] == sizeof(float) && op->ne[1] % kChannels == 0 && op->ne[3] == 1 &&
         ggml_is_contiguous(op->src[0]) && ggml_is_contiguous(op);
}

Plan planJoin(const ggml_tensor* op, int) {
  return {0, static_cast<int>(op->ne[1] / kChannels * op->ne[2])};
}

}  // namespace

const Kernel kConvolution{isConvolution, planConvolution, nullptr, convolve};
const Kernel kConvolutionInput{isJoin, planJoin, nullptr, join};

}  // namespace vpsg
