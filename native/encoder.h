#pragma once

#include "buffer.h"
#include "error.h"
#include "mtmd.h"
#include "pixels.h"
#include "positions.h"
#include "settings.h"

namespace vpsg {

struct Embeddings {
  Grid grid;
  size_t width = 0;
  Buffer values;  // floats, [cells, width]
};

// The vision encoder and projector. `model` and `stop` must outlive it.
class Encoder {
 public:
  Encoder(const Settings& settings, const llama_model* model, ggml_backend_dev_t device, StopFlag& stop);

  // `view` has tight rows, and sides that are whole cells. Cell i's patches take the positions of permutation[i].
  Embeddings encode(const Pixels& view, Grid grid, const Permutation& permutation);

 private:
  mtmd::input_chunks_ptr split(const Pixels& view) const;

  const StopFlag& stop_;
  const size_t width_;
  mtmd::context_ptr context_;
};

}  // namespace vpsg
