#include "scratch.h"

#include "backends.h"
#include "error.h"

namespace vpsg {
namespace {

// These are upper bounds. The first is for cuBLAS's workspace and a matrix that is converted to halves. The second is
// for the widest activation in halves: four patches of 4,304 values in the encoder, or 18,944 values in the decoder.
constexpr size_t kFixedBytes = size_t{128} << 20;
constexpr size_t kBytesPerToken = size_t{48} << 10;

}  // namespace

void requireScratch(ggml_backend_dev_t device, Store& store, int tokens, const std::function<bool()>& allocate) {
  if (!hasBackend(device, "CUDA")) return;
  const auto fits = [&] { return allocate() && freeBytes(device) >= kFixedBytes + kBytesPerToken * tokens; };
  if (fits()) return;
  store.shrinkTo(0);
  if (fits()) return;
  throw Error("OUT_OF_MEMORY", std::string("The card has too little free memory. ") + kOutOfMemory);
}

}  // namespace vpsg
