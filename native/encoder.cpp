#include "encoder.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends.h"

namespace vpsg {
namespace {

// mtmd has no abort callback, so ask to see each block's output, and end the graph there if told to stop.
bool betweenBlocks(ggml_tensor* node, bool asking, void* stop) {
  if (asking) return std::strncmp(node->name, "layer_out", 9) == 0;
  return !*static_cast<StopFlag*>(stop);
}

// mtmd puts the vision markers before and after the image, as chunks of text.
const mtmd_input_chunk* imageChunk(const mtmd_input_chunks* chunks) {
  for (size_t i = 0; i < mtmd_input_chunks_size(chunks); i++) {
    const mtmd_input_chunk* chunk = mtmd_input_chunks_get(chunks, i);
    if (mtmd_input_chunk_get_type(chunk) == MTMD_INPUT_CHUNK_TYPE_IMAGE) return chunk;
  }
  throw Error("ENGINE_FAILED", "The projector made no image tokens.");
}

bool hasGrid(const mtmd_input_chunk* chunk, Grid grid) {
  if (mtmd_input_chunk_get_n_tokens(chunk) != static_cast<size_t>(grid.cells())) return false;
  const auto last = mtmd_image_tokens_get_decoder_pos(mtmd_input_chunk_get_tokens_image(chunk), 0, grid.cells() - 1);
  return static_cast<int32_t>(last.x) == grid.columns - 1 && static_cast<int32_t>(last.y) == grid.rows - 1;
}

}  // namespace

Encoder::Encoder(const Settings& settings, const llama_model* model, ggml_backend_dev_t device, StopFlag& stop)
    : stop_(stop), width_(llama_model_n_embd_inp(model)) {
  mtmd_context_params params = mtmd_context_params_default();
  params.use_gpu = !isCpu(device);
  params.device = device;
  params.block_buft = settings.exactWeights ? nullptr : packingBufferType(device);
  params.print_timings = false;
  params.n_threads = settings.threads;
  // Builds the graph once without running it, so that tensors of the wrong shape fail the load and not a later call.
  params.warmup = true;
  // We own the size: these bounds keep mtmd from resizing again.
  params.image_min_tokens = 1;
  params.image_max_tokens = kMostImageTokens;
  params.cb_eval = betweenBlocks;
  params.cb_eval_user_data = &stop;
  params.progress_callback = [](float, void* flag) { return !*static_cast<StopFlag*>(flag); };
  params.progress_callback_user_data = &stop;

  const LoggedErrors errors;
  context_.reset(mtmd_init_from_file(settings.projector.c_str(), model, params));
  if (!context_) errors.raise("MODEL_INVALID", settings.projector + " cannot be loaded");
}

mtmd::input_chunks_ptr Encoder::split(const Pixels& view) const {
  const mtmd::bitmap_ptr bitmap(mtmd_bitmap_init(view.width, view.height, view.data));
  const mtmd_input_part part{nullptr, bitmap.get()};
  const mtmd_input_part* parts[] = {&part};
  mtmd::input_chunks_ptr chunks(mtmd_input_chunks_init());
  const LoggedErrors errors;
  if (mtmd_tokenize_from_parts(context_.get(), chunks.get(), parts, 1, /*add_special=*/false) != 0) {
    errors.raise("ENGINE_FAILED", "The image could not be prepared");
  }
  return chunks;
}

Embeddings Encoder::encode(const Pixels& view, Grid grid, const Permutation& permutation) {
  require(grid.isPermutedBy(permutation), "a permutation of the image's cells");
  mtmd_set_cells(context_.get(), permutation.data(), permutation.size());
  const mtmd::input_chunks_ptr chunks = split(view);
  const mtmd_input_chunk* image = imageChunk(chunks.get());
  require(hasGrid(image, grid), "a projector whose cells are the size that the view was cut for");

  const LoggedErrors errors;
  const int32_t status = mtmd_encode_chunk(context_.get(), image);
  throwIfStopped(stop_);  // a graph that was ended early still reports success
  if (status != 0) errors.raise("ENGINE_FAILED", "The image could not be encoded");

  const float* output = mtmd_get_output_embd(context_.get());
  const size_t count = grid.cells() * width_;
  if (!std::all_of(output, output + count, [](float x) { return std::isfinite(x); })) {
    throw Error("NOT_FINITE",
                "The projector yielded NaN or infinity. Its file is damaged, or it overflows on this device: "
                "try a BF16 or F32 projector, or the device cpu.");
  }
  Embeddings embeddings{grid, width_, Buffer(count * sizeof(float))};
  std::copy_n(output, count, embeddings.values.as<float>());
  return embeddings;
}

}  // namespace vpsg
