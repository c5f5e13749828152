#include "context.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <string>

#include "backends.h"
#include "llama-ext.h"

namespace vpsg {

Context::Context(const Settings& settings, llama_model* model, ggml_backend_dev_t device, Reducer& reducer,
                 StopFlag& stop)
    : model_(model),
      device_(device),
      reducer_(reducer),
      stop_(stop),
      threads_(settings.threads),
      batchSize_(settings.batchSize),
      footprint_(Footprint::of(model)),
      pacer_(stop) {}

// The system would grant the request, and kill the process once the pages were touched.
void Context::requireMemory(Capacity capacity) const {
  const size_t needed = llama_model_size(model_) + footprint_.bytes(capacity.cells, capacity.sequences + 1);
  size_t free = 0;
  size_t total = 0;
  ggml_backend_dev_memory(device_, &free, &total);
  if (total == 0 || needed <= total) return;
  const std::string states =
      isRecurrent() ? " and " + std::to_string(capacity.sequences + 1) + " recurrent states" : "";
  throw Error("OUT_OF_MEMORY", "The routes' " + std::to_string(capacity.cells) + " tokens" + states + " need " +
                                   std::to_string(needed >> 20) + " MiB with the model, but the device has " +
                                   std::to_string(total >> 20) + ". Lower maxImageTokens, or use fewer seeds.");
}

void Context::rebuild(Capacity capacity) {
  requireMemory(capacity);
  batch_.reset();
  context_.reset();
  capacity_ = {};
  rebuilds_++;

  llama_context_params params = llama_context_default_params();
  // llama.cpp pads it too, but first cuts the batch down to it, and then earlier calls would decide where batches end.
  params.n_ctx = GGML_PAD(capacity.cells, 256);
  params.n_seq_max = params.n_outputs_max = capacity.sequences + 1;
  params.n_batch = params.n_ubatch = std::max(batchSize_, kMostSequences + 1);
  params.n_threads = params.n_threads_batch = threads_;
  params.kv_unified = true;
  params.abort_callback = isStopped;
  params.abort_callback_data = &stop_;
  params.cb_eval = isCpu(device_) ? nullptr : Pacer::onNode;
  params.cb_eval_user_data = &pacer_;

  const LoggedErrors errors;
  context_.reset(llama_init_from_model(model_, params));
  if (!context_) errors.raise("ENGINE_FAILED", "The routes could not be set up");
  batch_.reset(llama_batch_ext_init(get()));
  capacity_ = {static_cast<int>(llama_n_ctx(get())), capacity.sequences};
  bytes_ = 0;
  for (const auto& [bufferType, used] : llama_get_memory_breakdown(get())) bytes_ += used.total();
}

void Context::clear(bool wiped) {
  llama_memory_clear(memory(), wiped);
}

void Context::copy(int from, int to) {
  // llama.cpp would silently leave the recurrent state out.
  require(std::max(from, to) <= capacity_.sequences, "room for the sequences");
  llama_memory_seq_cp(memory(), from, to, -1, -1);
}

void Context::remove(int sequence, llama_pos first, llama_pos end) {
  require(llama_memory_seq_rm(memory(), sequence, first, end), "tokens that the model can forget");
}

void Context::decode(const std::vector<Input>& inputs, const Batch& batch, bool areRows) {
  const auto add = areRows ? llama_batch_ext_add_embd_row : llama_batch_ext_add_token;
  llama_batch_ext_clear(batch_.get());
  for (const size_t i : batch) {
    const Input& input = inputs[i];
    const int32_t at = add(batch_.get(), input.sequence, input.token);
    require(at >= 0 && llama_batch_ext_set_pos(batch_.get(), at, input.position.data()) &&
                llama_batch_ext_set_output_logits(batch_.get(), at, input.wantsLogits),
            "inputs that fit the batch");
  }
  const LoggedErrors errors;
  decodes_++;
  pacer_.begin();
  const int32_t status = llama_process(get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get());
  llama_synchronize(get());
  throwIfStopped(stop_);
  if (status != 0) errors.raise("ENGINE_FAILED", "The model failed with status " + std::to_string(status));
  if (errors.any()) errors.raise("ENGINE_FAILED", "The device failed");
}

std::vector<float> Context::feed(const std::vector<Input>& inputs, const Tokens& wanted, size_t together,
                                 ggml_tensor* embeddings) {
  const size_t most = std::min<size_t>(std::max<size_t>(batchSize_, together), llama_n_ubatch(get()));
  llama_set_embd_rows(get(), embeddings);
  std::map<size_t, std::vector<float>> rows;  // by input, since a shorter sequence may end in an earlier batch
  for (const Batch& batch : isRecurrent() ? evenBatches(inputs, most) : plainBatches(inputs, most)) {
    decode(inputs, batch, embeddings != nullptr);
    Batch outputs;
    std::copy_if(batch.begin(), batch.end(), std::back_inserter(outputs),
                 [&](size_t i) { return inputs[i].wantsLogits; });
    if (outputs.empty()) continue;
    const std::vector<float> values = reducer_.logProbs(llama_get_logits_tensor(get()), wanted);
    require(values.size() == outputs.size() * wanted.size(), "a batch that llama.cpp takes whole");
    for (size_t i = 0; i < outputs.size(); i++) {
      rows[outputs[i]].assign(values.begin() + i * wanted.size(), values.begin() + (i + 1) * wanted.size());
    }
  }
  std::vector<float> logProbs;
  for (const auto& [input, row] : rows) logProbs.insert(logProbs.end(), row.begin(), row.end());
  if (!std::all_of(logProbs.begin(), logProbs.end(), [](float x) { return std::isfinite(x); })) {
    throw Error("NOT_FINITE",
                "The model yielded NaN or infinity. Its file is damaged, or it overflows on this device.");
  }
  return logProbs;
}

}  // namespace vpsg
