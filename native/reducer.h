#pragma once

#include <vector>

#include "runner.h"
#include "vocabulary.h"

namespace vpsg {

// Boils a large tensor down where it lies, so that only the few numbers that are wanted come back from the device.
class Reducer {
 public:
  Reducer(ggml_backend_dev_t device, int threads) : runner_(device, threads) {}

  // From [rows, vocabulary] to [rows, wanted]. A row that holds NaN or infinity gives NaN.
  std::vector<float> logProbs(const ggml_tensor* logits, const Tokens& wanted);
  bool isFinite(const ggml_tensor* matrix);

 private:
  GraphRunner runner_;
};

}  // namespace vpsg
