#include "encoder.h"

#include <algorithm>
#include <string>
#include <vector>

#include "backends.h"
#include "packing.h"
#include "scratch.h"

namespace vpsg {

Encoder::Encoder(const Settings& settings, const llama_model* model, ggml_backend_dev_t device, Store& store,
                 Reducer& reducer, StopFlag& stop)
    : device_(device),
      store_(store),
      reducer_(reducer),
      stop_(stop),
      width_(llama_model_n_embd_inp(model)),
      pacer_(stop) {
  mtmd_context_params params = mtmd_context_params_default();
  params.use_gpu = !isCpu(device);
  params.device = device;
  const Packing packing = packingFor(settings, model, device);
  std::vector<const char*> names;
  for (const std::string& name : packing.matrices) names.push_back(name.c_str());
  names.push_back(nullptr);
  params.packed_buft = packing.bufferType;
  params.packed_names = names.data();
  params.kv_as_f32 = packing.roundsKeys;
  if (!settings.flashAttention) params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  params.print_timings = false;
  params.n_threads = settings.threads;
  // Builds the graph once without running it, so that tensors of the wrong shape fail the load and not a later call.
  params.warmup = true;
  params.image_min_tokens = 1;
  params.image_max_tokens = kMostImageTokens;
  params.cb_eval = isCpu(device) ? nullptr : Pacer::onNode;
  params.cb_eval_user_data = &pacer_;
  params.progress_callback = [](float, void* flag) { return !*static_cast<StopFlag*>(flag); };
  params.progress_callback_user_data = &stop;

  const LoggedErrors errors;
  context_.reset(mtmd_init_from_file(settings.projector.c_str(), model, params));
  if (!context_) errors.raise("MODEL_INVALID", settings.projector + " cannot be loaded");
}

Embeddings Encoder::encode(const Pixels& view, Grid grid, const Permutation& permutation) {
  require(grid.isPermutedBy(permutation), "a permutation of the image's cells");
  mtmd_set_cells(context_.get(), permutation.data(), permutation.size());
  // The encoder's buffers and its pool never shrink, so only a view that is larger than any before needs more.
  if (grid.cells() > largestView_) {
    requireScratch(device_, store_, grid.cells() - largestView_, [&] {
      return mtmd_encode_rgb(context_.get(), /*rgb=*/nullptr, view.width, view.height, nullptr, nullptr) != nullptr;
    });
  }
  const LoggedErrors errors;
  pacer_.begin();
  const ggml_tensor* output = mtmd_encode_rgb(context_.get(), view.data, view.width, view.height, isStopped, &stop_);
  throwIfStopped(stop_);
  if (!output || errors.any()) errors.raise("ENGINE_FAILED", "The image could not be encoded");
  largestView_ = std::max(largestView_, grid.cells());
  require(ggml_nelements(output) == width_ * grid.cells(), "a projector that is as wide as the model");
  if (!reducer_.isFinite(output)) {
    throw Error("NOT_FINITE",
                "The projector yielded NaN or infinity. Its file is damaged, or it overflows on this device: "
                "try a BF16 or F32 projector, or the device cpu.");
  }
  return {grid, store_.keep({Span::of(output)})};
}

}  // namespace vpsg
