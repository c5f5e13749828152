// The gated delta rule of Qwen3.5's recurrent layers. For each token, a head's state S, [key size, value size], becomes
//   S' = decay * S + k * (beta * (v - decay * S^T k))^T,  and the output is S'^T q / sqrt(size).
// Each column of S depends on no other. So a task keeps a few columns in the first cache for all of a batch's tokens,
// and makes one pass over them for each token, where ggml makes four over the whole state.
#include <algorithm>
#include <cmath>

#include "floats.h"
#include "simd.h"

namespace vpsg {
namespace {

using namespace simd;

constexpr int kColumns = 32;
constexpr int kVectors = kColumns / kLanes;
constexpr int kMaxHeadSize = 256;

using State = float[kMaxHeadSize][kColumns];

struct Token {
  const float* q;
  const float* k;
  const float* v;  // from the task's first column on
  float decay;
  float beta;
};

Token tokenAt(const ggml_tensor* op, int64_t token, int64_t head, int64_t sequence, int column) {
  // Where there are fewer key heads than value heads, they repeat.
  const auto of = [&](int source) {
    const ggml_tensor* tensor = op->src[source];
    return reinterpret_cast<const float*>(rowOf(tensor, head % tensor->ne[1], token, sequence));
  };
  return {of(0), of(1), of(2) + column, std::exp(*of(3)), *of(4)};
}

// `recalled` holds S^T k for this token, and is left holding it for the token whose key is `nextKey`.
VPSG_TILE void step(State& state, int size, const Token& token, const float* nextKey, float* recalled, float* out) {
  const Floats decay = all(token.decay);
  Floats change[kVectors];
  Floats output[kVectors];
  Floats next[kVectors];
  each<kVectors>([&](int v) {
    const Floats surprise = addProduct(load(token.v + v * kLanes), all(-token.decay), load(recalled + v * kLanes));
    change[v] = multiply(surprise, all(token.beta));
    output[v] = all(0);
    next[v] = all(0);
  });
  for (int i = 0; i < size; i++) {
    each<kVectors>([&](int v) {
      float* at = state[i] + v * kLanes;
      const Floats updated = addProduct(multiply(load(at), decay), all(token.k[i]), change[v]);
      store(at, updated);
      output[v] = addProduct(output[v], updated, all(token.q[i]));
      next[v] = addProduct(next[v], updated, all(nextKey[i]));
    });
  }
  const Floats scale = all(1 / std::sqrt(static_cast<float>(size)));
  each<kVectors>([&](int v) {
    store(out + v * kLanes, multiply(output[v], scale));
    store(recalled + v * kLanes, next[v]);
  });
}

void run(const ggml_tensor* op, const Plan&, int task, const void*, void* scratch) {
  const ggml_tensor* values = op->src[2];
  const int size = values->ne[0];
  const int64_t heads = values->ne[1];
  const int64_t tokens = values->ne[2];
  const int column = task % (size / kColumns) * kColumns;
  const int64_t head = task / (size / kColumns) % heads;
  const int64_t sequence = task / (size / kColumns) / heads;

  // ggml keeps each state as [value size, key size]. The result holds every output, and then every new state.
  State& state = *static_cast<State*>(scratch);
  const int64_t stateOffset = ((sequence * heads + head) * size + column) * size;
  transpose(static_cast<const float*>(op->src[5]->data) + stateOffset, size, state[0], kColumns, kColumns, size);
  float* outputs = static_cast<float*>(op->data);

  // This sums in the order of `step`, so that where a batch begins changes no bit.
  float recalled[kColumns] = {};
  Token token = tokenAt(op, 0, head, sequence, column);
  addProducts(recalled, 1, {token.k, 0, 1}, state[0], kColumns, size);
  for (int64_t t = 0; t < tokens; t++) {
    // A head's rows lie far apart, where the processor does not look ahead.
    const int64_t soon = std::min(t + 3, tokens - 1);
    for (const ggml_tensor* source : {op->src[0], op->src[1], op->src[2]}) {
      prefetch(rowOf(source, head % source->ne[1], soon, sequence), size * sizeof(float));
    }
    const Token next = tokenAt(op, std::min(t + 1, tokens - 1), head, sequence, column);
    step(state, size, token, next.k, recalled, outputs + ((sequence * tokens + t) * heads + head) * size + column);
    token = next;
  }
  transpose(state[0], kColumns, outputs + ggml_nelements(values) + stateOffset, size, size, kColumns);
}

bool suits(const ggml_tensor* op) {
  if (op->op != GGML_OP_GATED_DELTA_NET) return false;
  const ggml_tensor* values = op->src[2];
  const bool keepsLastStateOnly = op->op_params[0] == 1;
  const bool hasOneDecayPerHead = op->src[3]->ne[0] == 1;
  const bool hasOwnKeys = op->src[0]->ne[3] == values->ne[3] && op->src[1]->ne[3] == values->ne[3];
  return keepsLastStateOnly && hasOneDecayPerHead && hasOwnKeys && values->ne[0] % kColumns == 0 &&
         values->ne[0] <= kMaxHeadSize;
}

Plan plan(const ggml_tensor* op, int) {
  const ggml_tensor* values = op->src[2];
  return {0, static_cast<int>(values->ne[0] / kColumns * values->ne[1] * values->ne[3]), 0, sizeof(State)};
}

}  // namespace

const Kernel kDeltaNet{suits, plan, nullptr, run};

}  // namespace vpsg
