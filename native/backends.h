#pragma once

#include <string>
#include <vector>

#include "ggml-backend.h"

namespace vpsg {

// A device, or where `problem` is set a back end that offers none.
struct DeviceReport {
  std::string backend;  // "cuda", "metal", "vulkan" or "cpu"
  std::string problem;
  std::string id;  // for findDevice
  std::string name;
  bool discrete = false;
  size_t freeBytes = 0;
  size_t totalBytes = 0;
  std::string log;      // of every module as it loaded, which is where ggml names drivers and variants
  int cudaVersion = 0;  // see cudaDriverVersion
};

// Each loads its modules from `folders`, once a process, and is safe on any thread. A GPU's module wakes its driver and
// may compile shaders, so those who run on the CPU do not load any.
void loadCpuBackend(const std::vector<std::string>& folders);
void loadAllBackends(const std::vector<std::string>& folders);

// Call it after loadAllBackends. It leaves out the back ends that have no module in those folders.
std::vector<DeviceReport> reportDevices();

// The registry owns the device.
ggml_backend_dev_t findDevice(const std::string& id);

inline bool isCpu(ggml_backend_dev_t device) {
  return ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_CPU;
}

// `name` is ggml's, such as "CUDA" or "MTL".
inline bool hasBackend(ggml_backend_dev_t device, const std::string& name) {
  return ggml_backend_reg_name(ggml_backend_dev_backend_reg(device)) == name;
}

inline size_t freeBytes(ggml_backend_dev_t device) {
  size_t free = 0;
  size_t total = 0;
  ggml_backend_dev_memory(device, &free, &total);
  return free;
}

// What the loaded CPU variant was compiled for, such as "AVX2".
std::vector<std::string> cpuFeatures();

}  // namespace vpsg
