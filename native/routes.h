#pragma once

#include <vector>

#include "encoder.h"
#include "residents.h"
#include "sizer.h"
#include "vocabulary.h"

namespace vpsg {

// One route's way through an image.
struct Reading {
  const Embeddings* image;
  Permutation permutation;
};

// Reads routes, and then writes answers on them. Each answer has a sequence on every route, all in one context.
// What it is given must outlive it. After a call throws, begin again with start().
class Routes {
 public:
  Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, Store& store, Reducer& reducer,
         StopFlag& stop);

  const Context& context() const { return context_; }

  // Makes the context large enough at once, so that it need not grow with each read.
  void reserve(int textCells, int routes, int imageCells);

  PrefixPtr readText(const Tokens& tokens);
  // As parallel sequences, as many to a batch as fit whole. `earlier` are the routes that they will answer beside.
  std::vector<PrefixPtr> readImage(const PrefixPtr& text, const std::vector<PrefixPtr>& earlier,
                                   const std::vector<Reading>& readings);

  // `room` is for the tokens of all the answers together.
  void start(const std::vector<PrefixPtr>& routes, int answers, int room);

  // An answer that has been fed nothing takes on all that `parent` has been fed, at no cost.
  void fork(int parent, int answer);

  // Feeds each answer its tokens, on every route, in one batch. An answer with none rests.
  // Returns the log-probabilities of `wanted` coming next: [answers that were fed, routes, wanted].
  std::vector<float> advance(const std::vector<Tokens>& tokens, const Tokens& wanted);

 private:
  // With room for `more` cells, and for `answers` answers on `count` routes. Only answers may shrink the context.
  void arrange(const PrefixPtr& text, const std::vector<PrefixPtr>& routes, int64_t more, int count, int answers = 0);
  void requireKnown(const Tokens& tokens) const;

  const ggml_backend_dev_t device_;
  Store& store_;
  Context context_;
  Sizer sizer_;
  Residents residents_;
  const int vocabularySize_;
  int count_ = 0;                     // of the routes that are answering
  std::vector<llama_pos> positions_;  // of each answer's next token
  llama_pos firstPosition_ = 0;
  int room_ = 0;
};

}  // namespace vpsg
