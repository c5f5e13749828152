// CUDA takes scratch memory in mid-graph, from a pool that ends the process if it cannot grow: see
// ggml_cuda_pool_vmm::alloc. So room for it is looked for beforehand, once the graph's own buffers have been allocated.
#pragma once

#include <functional>

#include "store.h"

namespace vpsg {

// For a graph on `tokens` tokens. If the card is too full, the store's blocks move to the host, and if it still is,
// this throws. `allocate` gives the graph its buffers, and says whether it could. Other back ends fail cleanly, and
// pass.
void requireScratch(ggml_backend_dev_t device, Store& store, int tokens, const std::function<bool()>& allocate);

}  // namespace vpsg
