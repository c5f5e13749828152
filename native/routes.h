#pragma once

#include <memory>
#include <vector>

#include "encoder.h"
#include "llama-cpp.h"
#include "vocabulary.h"

namespace vpsg {

// The routes, as parallel sequences of one context. They see the same tokens, and differ only in the image's positions.
// `model` and `stop` must outlive it. After a call throws, begin again with start().
class Routes {
 public:
  Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop);

  // Begins a route for each permutation with `prefix` and the image, leaving room for `room` more tokens.
  void start(const Tokens& prefix, const Embeddings& image, const std::vector<Permutation>& permutations, int room);

  // Feeds `tokens` to every route. Returns the log-probabilities of `wanted` coming next: [wanted, routes].
  std::vector<float> advance(const Tokens& tokens, const Tokens& wanted);

  // Makes an empty context with `cells` of cache for each of `count` routes, or empties the one that fits.
  void reserve(int count, int cells);

 private:
  void feedText(const Tokens& tokens, int count);
  void feedImage(const Embeddings& image, int route, const Permutation& permutation);
  void decode();
  void requireKnown(const Tokens& tokens) const;

  llama_model* const model_;
  const ggml_backend_dev_t device_;
  StopFlag& stop_;
  const int threads_;
  const int batchSize_;
  const int vocabularySize_;

  llama_context_ptr context_;
  std::unique_ptr<llama_batch_ext, decltype(&llama_batch_ext_free)> batch_{nullptr, llama_batch_ext_free};
  int count_ = 0;
  int cells_ = 0;
  int room_ = 0;            // tokens that each route can still take
  llama_pos position_ = 0;  // of the next text token
};

}  // namespace vpsg
