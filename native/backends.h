#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace vpsg {

// Loads the back-end modules in `folder`, once a process. Safe on any thread.
void loadBackends(const std::string& folder);

// `name` is "auto", "cpu", "cuda", "metal" or "vulkan". The registry owns the device.
ggml_backend_dev_t chooseDevice(const std::string& name);

inline bool isCpu(ggml_backend_dev_t device) {
  return ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU;
}

// The buffer type of native/kernels, if `device` is a CPU that has them.
ggml_backend_buffer_type_t packingBufferType(ggml_backend_dev_t device);

// What the loaded CPU variant was compiled for, such as "AVX2".
std::vector<std::string> cpuFeatures();

}  // namespace vpsg
