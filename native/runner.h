#pragma once

#include <functional>
#include <vector>

#include "ggml-cpp.h"

namespace vpsg {

// Runs small graphs of our own on a device. As in a model, the CPU takes the operations that the device lacks.
class GraphRunner {
 public:
  static constexpr size_t kMaxTensors = 64;

  GraphRunner(ggml_backend_dev_t device, int threads);

  // Returns the floats of `result`, which was made in `context`. `setInputs` is called once the graph has its memory.
  std::vector<float> compute(
      ggml_context* context, ggml_tensor* result, const std::function<void()>& setInputs = [] {});

 private:
  std::vector<ggml_backend_ptr> backends_;  // the device, and last the CPU
  ggml_backend_sched_ptr scheduler_;
};

}  // namespace vpsg
