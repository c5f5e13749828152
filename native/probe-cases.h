#pragma once

#include <functional>
#include <string>
#include <vector>

#include "probe-inputs.h"

namespace vpsg {

// A small piece of a real model's graph, at that model's widths.
struct ProbeCase {
  std::string operation;  // in words for a user
  std::function<ggml_tensor*(ggml_context*, ProbeInputs&)> build;
};

std::vector<ProbeCase> probeCases();

}  // namespace vpsg
