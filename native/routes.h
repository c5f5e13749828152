#pragma once

#include <vector>

#include "context.h"
#include "encoder.h"
#include "vocabulary.h"

namespace vpsg {

// What the model has read so far on one route, saved in the host's memory.
struct Route {
  uint64_t serial = 0;
  int cells = 0;
  llama_pos position = 0;  // of the next text token
  Buffer cache;
};

// Reads routes, and then writes answers on them. Each answer has a sequence on every route, all in one context.
// `model` and `stop` must outlive it. After a call throws, begin again with start().
class Routes {
 public:
  Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop);

  Route readText(const Tokens& tokens);
  // An image fills whole batches by itself, so routes take it in turn.
  Route readImage(const Route& before, const Embeddings& image, const Permutation& permutation);

  // `room` is for the tokens of all the answers together.
  void start(const std::vector<const Route*>& routes, int answers, int room);

  // An answer that has been fed nothing takes on all that `parent` has been fed, at no cost.
  void fork(int parent, int answer);

  // Feeds each answer its tokens, on every route, in one batch. An answer with none rests.
  // Returns the log-probabilities of `wanted` coming next: [answers that were fed, routes, wanted].
  std::vector<float> advance(const std::vector<Tokens>& tokens, const Tokens& wanted);

 private:
  void reset(int least, int most);
  void requireKnown(const Tokens& tokens) const;

  Context context_;
  const int vocabularySize_;
  uint64_t serials_ = 0;
  std::vector<uint64_t> resident_;    // the routes in the context, which a further target need not restore
  std::vector<llama_pos> positions_;  // of each answer's next token
  llama_pos firstPosition_ = 0;
  int room_ = 0;
};

}  // namespace vpsg
