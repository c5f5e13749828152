#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "ggml-cpp.h"

namespace vpsg {

// The inputs of one graph. The same calls always give the same values. It must outlive the graph's run.
class ProbeInputs {
 public:
  using Shape = std::vector<int64_t>;

  ProbeInputs();

  // Floats from a bell curve around 0.
  ggml_tensor* normal(const Shape& shape, float deviation = 1, ggml_type type = GGML_TYPE_F32);
  // Weights under which a product is about as large as its input.
  ggml_tensor* matrix(ggml_type type, int64_t columns, int64_t rows);
  // Indices below `limit`, of the type I32 or I64. They all differ if `limit` is a prime above their count.
  ggml_tensor* indices(ggml_type type, const Shape& shape, int64_t limit);
  // Each query sees the keys up to its own. The last few keys are hidden from all, as the empty cells of a cache are.
  ggml_tensor* causalMask(int64_t keys, int64_t queries, int64_t slices);

  // Puts them all in the device's memory, as a model's weights are.
  void upload(ggml_backend_dev_t device);

 private:
  std::vector<float> draw(int64_t count, float deviation);
  // Rows are taken from `values` in turn, and again from its start if it has too few.
  ggml_tensor* fromFloats(ggml_type type, const Shape& shape, const std::vector<float>& values);

  std::mt19937 random_{1};
  ggml_context_ptr context_;
  ggml_backend_buffer_ptr buffer_;
  std::vector<std::pair<ggml_tensor*, std::vector<char>>> contents_;
};

}  // namespace vpsg
