#pragma once

#include "encoder.h"
#include "routes.h"

namespace vpsg {

// A loaded model and projector on one device. Free of N-API. One thread at a time may use it; `stop` must outlive it.
class Engine {
 public:
  Engine(const Settings& settings, StopFlag& stop);

  const llama_vocab* vocabulary() const { return llama_model_get_vocab(model_.get()); }

  // Keeps the view's embeddings for start().
  void encode(const Pixels& view, Grid grid);

  // See Routes.
  void start(const Tokens& prefix, const std::vector<Permutation>& permutations, int room);
  std::vector<float> advance(const Tokens& tokens, const Tokens& wanted) { return routes_.advance(tokens, wanted); }

 private:
  Engine(const Settings& settings, StopFlag& stop, ggml_backend_dev_t device, const AssertionsThrow&);

  llama_model_ptr model_;
  Encoder encoder_;
  Routes routes_;
  Embeddings image_;
};

}  // namespace vpsg
