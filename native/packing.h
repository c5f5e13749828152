// Which of the encoder's matrices are given another layout as they load, so that a faster CPU kernel can read them.
#pragma once

#include <string>
#include <vector>

#include "llama.h"
#include "settings.h"

namespace vpsg {

struct Packing {
  ggml_backend_buffer_type_t bufferType = nullptr;
  std::vector<std::string> matrices;  // by their names in the projector's file
  bool roundsKeys = false;            // the attention kernel rounds keys and values itself, so it wants them as floats
};

// The buffer type of native/kernels, or null unless `device` is a CPU that has them.
ggml_backend_buffer_type_t ourBufferType(ggml_backend_dev_t device);

Packing packingFor(const Settings& settings, const llama_model* model, ggml_backend_dev_t device);

}  // namespace vpsg
