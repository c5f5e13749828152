// Finds out whether a device gives the right numbers. lib/engine/gpu-verdict.ts judges the result.
#pragma once

#include <optional>
#include <string>

#include "ggml-backend.h"

namespace vpsg {

// How far a device's results lie from the CPU's, over the root mean square of the CPU's. NaN if one is not finite.
struct Comparison {
  std::string operation;
  double rmsError;
  double maxError;
};

// Runs one of the cases of probe-cases.cpp on both, or returns nothing if there are not that many. A faulty driver may
// end the process.
std::optional<Comparison> compareWithCpu(ggml_backend_dev_t device, size_t index);

}  // namespace vpsg
