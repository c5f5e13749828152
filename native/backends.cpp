#include "backends.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

#include "error.h"
#include "llama.h"
#include "system.h"

namespace vpsg {
namespace {

// Our names and ggml's.
constexpr std::pair<const char*, const char*> kBackends[] = {
    {"cuda", "CUDA"}, {"metal", "MTL"}, {"vulkan", "Vulkan"}, {"cpu", "CPU"}};

// These are written while the modules load, and read only after all have.
std::map<std::string, std::string> problems;  // by our name
std::string loadingLog;

std::string moduleIn(const std::string& folder, const std::string& backend) {
#ifdef _WIN32
  return folder + "\\ggml-" + backend + ".dll";
#else
  return folder + "/libggml-" + backend + ".so";  // on macOS too
#endif
}

// A module that fails in a folder's search does so in silence. ggml_backend_load would say why, but not on Windows,
// where it also reads the path in the system's code page.
void loadGpuModule(const std::string& folder, const char* ours, const char* theirs) {
  const std::string module = moduleIn(folder, ours);
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::u8path(module), ignored)) return;
  const LoggedErrors searching;
  ggml_backend_load_named(ours, folder.c_str());
  const std::string refusal = ggml_backend_reg_by_name(theirs) ? "" : whyUnloadable(module);
  const std::string cause = refusal.empty() ? searching.cause() : refusal;
  problems[ours] =
      (refusal.empty() ? "it found no card" : "its module did not load") + (cause.empty() ? "" : " (" + cause + ")");
}

DeviceReport describe(const char* backend, ggml_backend_dev_t device) {
  DeviceReport report;
  report.backend = backend;
  report.id = ggml_backend_dev_name(device);
  report.name = ggml_backend_dev_description(device);
  report.discrete = ggml_backend_dev_type(device) == GGML_BACKEND_DEVICE_TYPE_GPU;
  report.log = loadingLog;
  report.cudaVersion = cudaDriverVersion();
  try {
    const AssertionsThrow guard;
    ggml_backend_dev_memory(device, &report.freeBytes, &report.totalBytes);
  } catch (const std::exception& error) {
    report.problem = report.name + " does not respond (" + error.what() + ")";
  }
  return report;
}

}  // namespace

void loadCpuBackend(const std::vector<std::string>& folders) {
  static std::once_flag once;
  std::call_once(once, [&] {
    const Transcript transcript(loadingLog);
    ggml_backend_load_named("cpu", folders.at(0).c_str());
    // With no back end loaded, this would search the working directory for one.
    if (ggml_backend_reg_count() > 0) llama_backend_init();
  });
  if (!ggml_backend_reg_by_name("CPU")) {
    throw Error("ENGINE_UNAVAILABLE", "No CPU back end in " + folders.at(0) +
                                          " runs on this processor. Build vpsg on this machine with `npm run build`.");
  }
}

void loadAllBackends(const std::vector<std::string>& folders) {
  loadCpuBackend(folders);
  static std::once_flag once;
  std::call_once(once, [&] {
    const Transcript transcript(loadingLog);
    // This is ggml's own way to add a module from elsewhere. It comes first, so that it can stand in for one of ours.
    if (const char* path = std::getenv("GGML_BACKEND_PATH")) ggml_backend_load(path);
    for (const std::string& folder : folders) {
      for (const auto& [ours, theirs] : kBackends) {
        if (!ggml_backend_reg_by_name(theirs)) loadGpuModule(folder, ours, theirs);
      }
    }
  });
}

std::vector<DeviceReport> reportDevices() {
  std::vector<DeviceReport> reports;
  for (const auto& [ours, theirs] : kBackends) {
    ggml_backend_reg_t backend = ggml_backend_reg_by_name(theirs);
    const size_t count = backend ? ggml_backend_reg_dev_count(backend) : 0;
    for (size_t i = 0; i < count; i++) reports.push_back(describe(ours, ggml_backend_reg_dev_get(backend, i)));
    if (count > 0 || problems.count(ours) == 0) continue;
    reports.emplace_back().backend = ours;
    reports.back().problem = problems.at(ours);
  }
  return reports;
}

ggml_backend_dev_t findDevice(const std::string& id) {
  ggml_backend_dev_t device = ggml_backend_dev_by_name(id.c_str());
  if (!device) throw Error("DEVICE_UNAVAILABLE", "There is no device " + id + ".");
  return device;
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
