#include "context.h"

#include <algorithm>
#include <string>

namespace vpsg {
namespace {

// Qwen3-VL states it, since its heads together are not as wide as its embeddings.
size_t headSizeOf(const llama_model* model) {
  char stated[16];
  const bool found = llama_model_meta_val_str(model, "qwen3vl.attention.key_length", stated, sizeof stated) > 0;
  return found ? std::stoul(stated) : llama_model_n_embd(model) / llama_model_n_head(model);
}

// The system would grant the request, and kill the process once the pages were touched.
void requireMemory(const llama_model* model, ggml_backend_dev_t device, int cells) {
  const size_t headSize = headSizeOf(model);
  const size_t cell = 2 * sizeof(ggml_fp16_t) * llama_model_n_layer(model) * llama_model_n_head_kv(model) * headSize;
  const size_t needed = llama_model_size(model) + cell * cells;
  size_t free = 0;
  size_t total = 0;
  ggml_backend_dev_memory(device, &free, &total);
  if (total == 0 || needed <= total) return;
  throw Error("OUT_OF_MEMORY", "The routes' " + std::to_string(cells) + " tokens need " + std::to_string(needed >> 20) +
                                   " MiB with the model, but the device has " + std::to_string(total >> 20) +
                                   ". Lower maxImageTokens, or use fewer seeds.");
}

}  // namespace

Context::Context(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop)
    : model_(model), device_(device), stop_(stop), threads_(settings.threads), batchSize_(settings.batchSize) {}

void Context::reset(int least, int most) {
  if (cells() >= least && cells() <= most) {
    llama_memory_clear(memory(), /*data=*/true);  // a NaN left by an earlier call could pass through the mask
    return;
  }
  requireMemory(model_, device_, least);
  batch_.reset();
  context_.reset();

  llama_context_params params = llama_context_default_params();
  params.n_ctx = std::max(least, kMostSequences);
  params.n_seq_max = params.n_outputs_max = kMostSequences;
  params.n_batch = params.n_ubatch = std::max(batchSize_, kMostSequences);
  params.n_threads = params.n_threads_batch = threads_;
  params.kv_unified = true;
  params.abort_callback = [](void* stop) { return static_cast<StopFlag*>(stop)->load(); };
  params.abort_callback_data = &stop_;

  const LoggedErrors errors;
  context_.reset(llama_init_from_model(model_, params));
  if (!context_) errors.raise("ENGINE_FAILED", "The routes could not be set up");
  batch_.reset(llama_batch_ext_init(context_.get()));
}

void Context::feed(const std::vector<Input>& inputs, size_t together,
                   const std::function<void(const float*)>& onLogits) {
  const size_t most = std::min<size_t>(std::max<size_t>(batchSize_, together), llama_n_ubatch(context_.get()));
  const size_t width = llama_model_n_embd_inp(model_);
  for (size_t first = 0; first < inputs.size(); first += most) {
    const size_t end = std::min(inputs.size(), first + most);
    llama_batch_ext_clear(batch_.get());
    for (size_t i = first; i < end; i++) {
      const Input& input = inputs[i];
      const int32_t at = input.embedding
                             ? llama_batch_ext_add_embd(batch_.get(), input.sequence, {input.embedding, 1, width})
                             : llama_batch_ext_add_token(batch_.get(), input.sequence, input.token);
      llama_batch_ext_set_pos(batch_.get(), at, input.position.data());
      llama_batch_ext_set_output_logits(batch_.get(), at, input.wantsLogits);
    }
    const LoggedErrors errors;
    const int32_t status = llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get());
    throwIfStopped(stop_);
    if (status != 0) errors.raise("ENGINE_FAILED", "The model failed with status " + std::to_string(status));
    for (size_t i = first; i < end; i++) {
      if (inputs[i].wantsLogits) onLogits(llama_get_logits_ith(context_.get(), static_cast<int32_t>(i - first)));
    }
  }
}

Buffer Context::save(int sequence) {
  Buffer saved(llama_state_seq_get_size(context_.get(), sequence));
  const LoggedErrors errors;
  if (llama_state_seq_get_data(context_.get(), saved.as<uint8_t>(), saved.size(), sequence) == 0) {
    errors.raise("ENGINE_FAILED", "A route could not be saved");
  }
  return saved;
}

void Context::restore(int sequence, const Buffer& saved) {
  const LoggedErrors errors;
  if (llama_state_seq_set_data(context_.get(), saved.as<uint8_t>(), saved.size(), sequence) == 0) {
    errors.raise("ENGINE_FAILED", "A route could not be restored");
  }
}

}  // namespace vpsg
