#include "packing.h"

#include <algorithm>
#include <regex>

#include "backends.h"
#include "ggml-cpp.h"
#include "store.h"

namespace vpsg {
namespace {

// Narrower matrices have little to gain.
constexpr int64_t kMinColumns = 512;

using Matrices = std::vector<ggml_tensor*>;

ggml_backend_buffer_type_t extraBufferType(ggml_backend_dev_t device, const std::string& name) {
  if (!isCpu(device)) return nullptr;
  const auto extras = reinterpret_cast<ggml_backend_dev_get_extra_bufts_t>(
      ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device), "ggml_backend_dev_get_extra_bufts"));
  for (ggml_backend_buffer_type_t* type = extras(device); *type; type++) {
    if (ggml_backend_buft_name(*type) == name) return *type;
  }
  return nullptr;
}

// Only these are sure to be read by a matrix product and by nothing else.
Matrices linearLayersIn(ggml_context* tensors) {
  const std::regex linear(R"((v\.blk\.\d+\.(attn|ffn)_[a-z]+|v\.deepstack\.\d+\.fc\d|mm\.\d)\.weight)");
  Matrices matrices;
  for (ggml_tensor* each = ggml_get_first_tensor(tensors); each; each = ggml_get_next_tensor(tensors, each)) {
    if (ggml_n_dims(each) == 2 && std::regex_match(each->name, linear)) matrices.push_back(each);
  }
  return matrices;
}

// ggml's own layout keeps every value. It has kernels for some types and processors only, such as Q8_0 on Arm.
Packing repacked(const Matrices& matrices, ggml_backend_dev_t device) {
  Packing packing;
  packing.bufferType = extraBufferType(device, "CPU_REPACK");
  if (!packing.bufferType) return packing;
  // ggml answers for a product whose matrix lies in such a buffer. llama.cpp asks in this way in weight_buft_supported.
  const ggml_backend_buffer_ptr buffer(ggml_backend_buft_alloc_buffer(packing.bufferType, 0));
  for (ggml_tensor* matrix : matrices) {
    const ggml_context_ptr context = tensorContext(2);
    ggml_tensor* tokens = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, matrix->ne[0], 512);
    matrix->buffer = buffer.get();
    if (ggml_backend_dev_supports_op(device, ggml_mul_mat(context.get(), matrix, tokens))) {
      packing.matrices.emplace_back(matrix->name);
    }
    matrix->buffer = nullptr;
  }
  return packing;
}

// Our layout rounds a projector to 8 bits. That is lost in the error of a model with fewer, and adds little to a
// projector that has them already. But who pairs floats with a finer model has chosen precision.
bool mayRound(const Matrices& matrices, const llama_model* model) {
  if (llama_model_size(model) < llama_model_n_params(model)) return true;
  return std::any_of(matrices.begin(), matrices.end(), [](ggml_tensor* each) { return ggml_is_quantized(each->type); });
}

// The first block and the last are left as they are, and so is what follows. The first makes most of the residual
// stream, and a screen's flat areas all round the same way there, so its error outweighs that of several later blocks.
// From the last on, real weights have activations in the thousands.
Packing rounded(const Matrices& matrices, ggml_backend_buffer_type_t bufferType) {
  const auto isBlock = [&](const std::string& prefix) {
    const auto has = [&](ggml_tensor* each) { return std::string(each->name).rfind(prefix, 0) == 0; };
    return std::any_of(matrices.begin(), matrices.end(), has);
  };
  int last = 0;
  while (isBlock("v.blk." + std::to_string(last + 1) + ".")) last++;
  const std::regex kept(R"((v\.blk\.(0|)" + std::to_string(last) + R"()|mm)\..*)");

  Packing packing{bufferType, {}, /*roundsKeys=*/true};
  for (const ggml_tensor* matrix : matrices) {
    if (matrix->ne[0] >= kMinColumns && !std::regex_match(matrix->name, kept))
      packing.matrices.emplace_back(matrix->name);
  }
  return packing;
}

}  // namespace

ggml_backend_buffer_type_t ourBufferType(ggml_backend_dev_t device) {
  return extraBufferType(device, "VPSG");
}

Packing packingFor(const Settings& settings, const llama_model* model, ggml_backend_dev_t device) {
  if (!isCpu(device)) return {};
  ggml_context* tensors = nullptr;
  const gguf_context_ptr file(gguf_init_from_file(settings.projector.c_str(), {/*no_alloc=*/true, &tensors}));
  // mtmd will say what is wrong with the file.
  if (!file) return {};
  const ggml_context_ptr owner(tensors);
  const Matrices matrices = linearLayersIn(tensors);
  const ggml_backend_buffer_type_t ours = ourBufferType(device);
  if (!ours) return repacked(matrices, device);
  return !settings.exactWeights && mayRound(matrices, model) ? rounded(matrices, ours) : Packing{};
}

}  // namespace vpsg
