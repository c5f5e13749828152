// Our x86 kernels, compiled into each of ggml's CPU variants from AVX2 up. They own no memory, nor threads once loaded.
// Each sums a result in one fixed order, so that a token's value does not depend on what else is in its batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ggml.h"

namespace vpsg {

// The nodes after an operation that its kernel does too: result = step(x * gain + bias, other). Any may be missing.
struct Ending {
  enum Step { kNone, kAdd, kGelu, kGated };  // kGated is x * silu(other)

  int nodes = 0;
  const ggml_tensor* gain = nullptr;
  const ggml_tensor* bias = nullptr;
  Step step = kNone;
  const ggml_tensor* other = nullptr;
  const ggml_tensor* result = nullptr;
};

Ending endingAfter(const ggml_cgraph* graph, int index);

// All preparations are done before the first task. Within each kind, any order and any thread will do.
struct Plan {
  int preparations = 0;
  int tasks = 0;
  size_t sharedBytes = 0;   // written by the preparations
  size_t scratchBytes = 0;  // for each thread
  Ending ending{};
};

// `shared` and `scratch` are aligned to 64 bytes.
struct Kernel {
  bool (*suits)(const ggml_tensor* op);
  Plan (*plan)(const ggml_tensor* op, int threads);
  void (*prepare)(const ggml_tensor* op, int preparation, void* shared);
  void (*run)(const ggml_tensor* op, const Plan& plan, int task, const void* shared, void* scratch);
  bool ends = false;  // it heeds the plan's ending
};

// A layout that a matrix is given at load, and the product that reads it.
struct Format {
  size_t (*bytes)(const ggml_tensor* matrix);
  void (*pack)(ggml_tensor* matrix, const void* published);
  Kernel product;
};

extern const Format kNibbles;       // Q4_K, with every value kept
extern const Format kRotatedBytes;  // any type, rounded to 8 bits
extern const Kernel kFloatProduct;  // matrices as they were published
extern const Kernel kAttention;
extern const Kernel kShortAttention;  // with no mask, in 16 bits
extern const Kernel kNorm;
extern const Kernel kDeltaNet;
extern const Kernel kConvolution;
extern const Kernel kConvolutionInput;

template <typename T>
constexpr T ceilDivide(T count, int64_t size) {
  return static_cast<T>((count + size - 1) / size);
}

inline float parameter(const ggml_tensor* op, int index) {
  float value;
  std::memcpy(&value, op->op_params + index, sizeof value);
  return value;
}

inline char* rowOf(const ggml_tensor* tensor, int64_t i1, int64_t i2 = 0, int64_t i3 = 0) {
  return static_cast<char*>(tensor->data) + i1 * tensor->nb[1] + i2 * tensor->nb[2] + i3 * tensor->nb[3];
}

// A product of one matrix with rows of activations that lie one after another.
inline bool isPlainProduct(const ggml_tensor* op) {
  return op->op == GGML_OP_MUL_MAT && ggml_is_matrix(op->src[0]) && ggml_is_contiguous(op->src[0]) &&
         ggml_is_contiguous(op->src[1]) && ggml_is_contiguous(op);
}

}  // namespace vpsg
