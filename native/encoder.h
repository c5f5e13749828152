#pragma once

#include <memory>

#include "error.h"
#include "mtmd.h"
#include "pacer.h"
#include "pixels.h"
#include "positions.h"
#include "reducer.h"
#include "settings.h"
#include "store.h"

namespace vpsg {

struct Embeddings {
  Grid grid;
  std::shared_ptr<Block> values;  // floats, [cells, width]
};

// The vision encoder and projector. What it is given must outlive it.
class Encoder {
 public:
  Encoder(const Settings& settings, const llama_model* model, ggml_backend_dev_t device, Store& store, Reducer& reducer,
          StopFlag& stop);

  // `view` has tight rows, and sides that are whole cells. Cell i's patches take the positions of permutation[i].
  Embeddings encode(const Pixels& view, Grid grid, const Permutation& permutation);

 private:
  const ggml_backend_dev_t device_;
  Store& store_;
  Reducer& reducer_;
  StopFlag& stop_;
  const int64_t width_;
  Pacer pacer_;
  mtmd::context_ptr context_;
  int largestView_ = 0;  // in tokens, of those that have been encoded
};

}  // namespace vpsg
