#pragma once

#include <map>
#include <variant>

#include "encoder.h"
#include "routes.h"

namespace vpsg {

// A loaded model and projector on one device. Free of N-API. One thread at a time may use it; `stop` must outlive it.
class Engine {
 public:
  Engine(const Settings& settings, StopFlag& stop);

  const llama_vocab* vocabulary() const { return llama_model_get_vocab(model_.get()); }

  // Each keeps its result under the caller's `id` until that is released, and says how many bytes it takes.
  size_t encode(int id, const Pixels& view, Grid grid, const Permutation& permutation);
  size_t readText(int id, const Tokens& tokens);
  size_t readImage(int id, int before, int image, const Permutation& permutation);
  void release(int id) { kept_.erase(id); }

  // See Routes.
  void start(const std::vector<int>& routes, int answers, int room);
  void fork(int parent, int answer) { routes_.fork(parent, answer); }
  std::vector<float> advance(const std::vector<Tokens>& tokens, const Tokens& wanted) {
    return routes_.advance(tokens, wanted);
  }

 private:
  Engine(const Settings& settings, StopFlag& stop, ggml_backend_dev_t device, const AssertionsThrow&);

  template <typename T>
  const T& kept(int id) const;

  llama_model_ptr model_;
  Encoder encoder_;
  Routes routes_;
  std::map<int, std::variant<Embeddings, Route>> kept_;
};

}  // namespace vpsg
