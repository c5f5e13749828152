#include "probe.h"

#include <algorithm>
#include <cmath>

#include "probe-cases.h"
#include "runner.h"
#include "store.h"

namespace vpsg {
namespace {

constexpr int kThreads = 2;

std::vector<float> run(const ProbeCase& probe, ggml_backend_dev_t device, GraphRunner& runner) {
  ProbeInputs inputs;
  const ggml_context_ptr context = tensorContext(GraphRunner::kMaxTensors);
  ggml_tensor* result = probe.build(context.get(), inputs);
  inputs.upload(device);
  return runner.compute(context.get(), result);
}

Comparison compare(const std::string& operation, const std::vector<float>& actual, const std::vector<float>& expected) {
  double squares = 0;
  double errorSquares = 0;
  double largestError = 0;
  for (size_t i = 0; i < expected.size(); i++) {
    const double error = double{actual[i]} - expected[i];
    if (!std::isfinite(error)) return {operation, NAN, NAN};
    squares += double{expected[i]} * expected[i];
    errorSquares += error * error;
    largestError = std::max(largestError, std::abs(error));
  }
  return {operation, std::sqrt(errorSquares / squares), largestError / std::sqrt(squares / expected.size())};
}

}  // namespace

std::vector<Comparison> compareWithCpu(ggml_backend_dev_t device) {
  ggml_backend_dev_t cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
  GraphRunner onDevice(device, kThreads);
  GraphRunner onCpu(cpu, kThreads);
  std::vector<Comparison> comparisons;
  for (const ProbeCase& probe : probeCases()) {
    const std::vector<float> actual = run(probe, device, onDevice);
    const std::vector<float> expected = run(probe, cpu, onCpu);
    comparisons.push_back(compare(probe.operation, actual, expected));
  }
  return comparisons;
}

}  // namespace vpsg
