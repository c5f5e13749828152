#include "backends.h"

#include <mutex>
#include <utility>

#include "error.h"
#include "llama.h"

namespace vpsg {
namespace {

// Our names and ggml's, best first.
constexpr std::pair<const char*, const char*> kBackends[] = {
    {"cuda", "CUDA"}, {"metal", "MTL"}, {"vulkan", "Vulkan"}, {"cpu", "CPU"}};

// A discrete card comes before an integrated one.
ggml_backend_dev_t bestDevice(ggml_backend_reg_t backend) {
  const size_t count = backend ? ggml_backend_reg_dev_count(backend) : 0;
  for (size_t i = 0; i < count; i++) {
    ggml_backend_dev_t device = ggml_backend_reg_dev_get(backend, i);
    if (ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_GPU) return device;
  }
  return count > 0 ? ggml_backend_reg_dev_get(backend, 0) : nullptr;
}

}  // namespace

void loadBackends(const std::string& folder) {
  // ggml's registry has no lock, so it is written once and only read after that.
  static std::once_flag once;
  std::call_once(once, [&] {
    ggml_backend_load_all_from_path(folder.c_str());
    // With no back end loaded, this would search the working directory for one.
    if (ggml_backend_reg_count() > 0) llama_backend_init();
  });
  if (!ggml_backend_reg_by_name("CPU")) {
    throw Error("ENGINE_UNAVAILABLE", "No CPU back end in " + folder +
                                          " runs on this processor. Build vpsg on this machine with `npm run build`.");
  }
}

ggml_backend_dev_t chooseDevice(const std::string& name) {
  std::string present;
  for (const auto& [ours, theirs] : kBackends) {
    ggml_backend_dev_t device = bestDevice(ggml_backend_reg_by_name(theirs));
    if (!device) continue;
    if (name == "auto" || name == ours) return device;
    present += (present.empty() ? "" : ", ") + std::string(ours);
  }
  throw Error("DEVICE_UNAVAILABLE", "The device " + name +
                                        " is not available: its back end was not built, or found no driver or card. "
                                        "Available here: " +
                                        present + ".");
}

ggml_backend_buffer_type_t packingBufferType(ggml_backend_dev_t device) {
  if (!isCpu(device)) return nullptr;
  const auto extras = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), "ggml_backend_dev_get_extra_bufts"));
  ggml_backend_buffer_type_t first = *extras(device);
  return first && ggml_backend_buft_name(first) == std::string("VPSG") ? first : nullptr;
}

std::vector<std::string> cpuFeatures() {
  ggml_backend_reg_t cpu = ggml_backend_reg_by_name("CPU");
  const auto list = reinterpret_cast<ggml_backend_get_features_t>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_backend_get_features"));
  std::vector<std::string> names;
  for (const ggml_backend_feature* feature = list(cpu); feature->name; feature++) names.emplace_back(feature->name);
  return names;
}

}  // namespace vpsg
