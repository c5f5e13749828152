#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "buffer.h"
#include "error.h"
#include "llama-cpp.h"
#include "positions.h"
#include "settings.h"

namespace vpsg {

constexpr int kMostSequences = 64;

// A token, or where `embedding` is set an image token.
struct Input {
  int sequence;
  Position position;
  llama_token token;
  const float* embedding = nullptr;
  bool wantsLogits = false;
};

// llama.cpp's context, as large as the work needs. Its sequences share one cache, so a copy of one costs nothing.
// `model` and `stop` must outlive it.
class Context {
 public:
  Context(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop);

  int cells() const { return context_ ? llama_n_ctx(context_.get()) : 0; }
  llama_memory_t memory() const { return llama_get_memory(context_.get()); }

  // Empties it, and gives it `least` cells of cache if it has fewer, or more than `most`.
  void reset(int least, int most);

  // In batches that are never smaller than `together`. `onLogits` hears of the inputs that want them, in order.
  void feed(const std::vector<Input>& inputs, size_t together = 1,
            const std::function<void(const float*)>& onLogits = nullptr);

  Buffer save(int sequence);
  void restore(int sequence, const Buffer& saved);

 private:
  llama_model* const model_;
  const ggml_backend_dev_t device_;
  StopFlag& stop_;
  const int threads_;
  const int batchSize_;

  llama_context_ptr context_;
  std::unique_ptr<llama_batch_ext, decltype(&llama_batch_ext_free)> batch_{nullptr, llama_batch_ext_free};
};

}  // namespace vpsg
