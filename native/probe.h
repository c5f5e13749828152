// Finds out whether a device gives the right numbers. lib/engine/gpu-verdict.ts judges the result.
#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace vpsg {

// How far a device's results lie from the CPU's, over the root mean square of the CPU's. NaN if one is not finite.
struct Comparison {
  std::string operation;
  double rmsError;
  double maxError;
};

// Runs each kind of operation in a real model on both. A faulty driver may end the process.
std::vector<Comparison> compareWithCpu(ggml_backend_dev_t device);

}  // namespace vpsg
