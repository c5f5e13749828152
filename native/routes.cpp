#include "routes.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "backends.h"

namespace vpsg {
namespace {

constexpr int kCellBlock = 256;  // llama.cpp rounds a sequence's cache up to this

double logSumExp(const float* logits, int count) {
  const float top = *std::max_element(logits, logits + count);
  double sum = 0;
  for (int i = 0; i < count; i++) sum += std::exp(logits[i] - top);
  return top + std::log(sum);
}

// The system would grant the request, and kill the process once the pages were touched.
void requireMemory(const llama_model* model, ggml_backend_dev_t device, int count, int cells) {
  const size_t headSize = llama_model_n_embd(model) / llama_model_n_head(model);
  const size_t cell = 2 * sizeof(ggml_fp16_t) * llama_model_n_layer(model) * llama_model_n_head_kv(model) * headSize;
  const size_t needed = llama_model_size(model) + cell * cells * count;
  size_t free = 0;
  size_t total = 0;
  ggml_backend_dev_memory(device, &free, &total);
  if (total == 0 || needed <= total) return;
  throw Error("OUT_OF_MEMORY", std::to_string(count) + " routes of " + std::to_string(cells) + " tokens need " +
                                   std::to_string(needed >> 20) + " MiB with the model, but the device has " +
                                   std::to_string(total >> 20) + ". Lower maxImageTokens, or use fewer seeds.");
}

}  // namespace

Routes::Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop)
    : model_(model),
      device_(device),
      stop_(stop),
      threads_(settings.threads),
      batchSize_(settings.batchSize),
      vocabularySize_(llama_vocab_n_tokens(llama_model_get_vocab(model))) {}

void Routes::reserve(int count, int cells) {
  room_ = 0;
  position_ = 0;
  cells = (cells + kCellBlock - 1) / kCellBlock * kCellBlock;
  if (context_ && count == count_ && cells == cells_) {
    // The data too: a NaN left by an earlier call would pass through the mask.
    llama_memory_clear(llama_get_memory(context_.get()), /*data=*/true);
    return;
  }
  requireMemory(model_, device_, count, cells);
  batch_.reset();
  context_.reset();

  llama_context_params params = llama_context_default_params();
  params.n_ctx = count * cells;
  params.n_seq_max = params.n_outputs_max = count;
  params.n_batch = params.n_ubatch = std::max(batchSize_, count);  // a step is a token from every route
  params.n_threads = params.n_threads_batch = threads_;
  params.kv_unified = false;  // each route attends over its own cells only
  params.abort_callback = [](void* stop) { return static_cast<StopFlag*>(stop)->load(); };
  params.abort_callback_data = &stop_;

  const LoggedErrors errors;
  context_.reset(llama_init_from_model(model_, params));
  if (!context_) errors.raise("ENGINE_FAILED", "The routes could not be set up");
  batch_.reset(llama_batch_ext_init(context_.get()));
  count_ = count;
  cells_ = cells;
}

void Routes::start(const Tokens& prefix, const Embeddings& image, const std::vector<Permutation>& permutations,
                   int room) {
  const int cells = image.grid.cells();
  require(cells > 0, "an encoded image");
  require(!permutations.empty() && permutations.size() <= llama_max_parallel_sequences(), "1 to 256 routes");
  for (const Permutation& permutation : permutations) {
    const auto isCell = [&](int32_t cell) { return cell >= 0 && cell < cells; };
    require(permutation.size() == static_cast<size_t>(cells), "a permutation as long as the image");
    require(std::all_of(permutation.begin(), permutation.end(), isCell), "a permutation of the image's cells");
  }
  requireKnown(prefix);
  reserve(static_cast<int>(permutations.size()), static_cast<int>(prefix.size()) + cells + room);

  // A sequence's cache can only be copied whole, which suits us while it holds just the prefix.
  feedText(prefix, 1);
  for (int route = 1; route < count_; route++) llama_memory_seq_cp(llama_get_memory(context_.get()), 0, route, -1, -1);

  for (int route = 0; route < count_; route++) feedImage(image, route, permutations[route]);
  llama_synchronize(context_.get());
  position_ += image.grid.span();
  room_ = room;
}

std::vector<float> Routes::advance(const Tokens& tokens, const Tokens& wanted) {
  const int length = static_cast<int>(tokens.size());
  require(length > 0 && length <= room_, "started routes with room for the tokens");
  requireKnown(tokens);
  requireKnown(wanted);
  const int room = std::exchange(room_, 0);  // stays 0 if feeding fails half-way
  feedText(tokens, count_);
  room_ = room - length;

  std::vector<float> logProbs(wanted.size() * count_);
  for (int route = 0; route < count_; route++) {
    const float* logits = llama_get_logits_ith(context_.get(), route - count_);
    const double total = logSumExp(logits, vocabularySize_);
    for (size_t i = 0; i < wanted.size(); i++) {
      logProbs[i * count_ + route] = static_cast<float>(logits[wanted[i]] - total);
    }
  }
  if (!std::all_of(logProbs.begin(), logProbs.end(), [](float x) { return std::isfinite(x); })) {
    throw Error("NOT_FINITE",
                "The model yielded NaN or infinity. Its file is damaged, or it overflows on this device.");
  }
  return logProbs;
}

// Feeds the first `count` routes side by side. Their last tokens give the logits, in route order.
void Routes::feedText(const Tokens& tokens, int count) {
  const size_t most = llama_n_ubatch(context_.get()) / count;
  for (size_t first = 0; first < tokens.size(); first += most) {
    llama_batch_ext_clear(batch_.get());
    for (size_t i = first; i < std::min(tokens.size(), first + most); i++, position_++) {
      for (int route = 0; route < count; route++) {
        const int32_t at = llama_batch_ext_add_token(batch_.get(), route, tokens[i]);
        llama_batch_ext_set_pos(batch_.get(), at, &position_);
        llama_batch_ext_set_output_logits(batch_.get(), at, i + 1 == tokens.size());
      }
    }
    decode();
  }
}

// An image fills whole batches by itself, so each route takes it in turn, exactly as it would alone.
void Routes::feedImage(const Embeddings& image, int route, const Permutation& permutation) {
  const std::vector<Position> positions = imagePositions(image.grid, position_, permutation);
  const size_t most = llama_n_ubatch(context_.get());
  for (size_t first = 0; first < positions.size(); first += most) {
    llama_batch_ext_clear(batch_.get());
    for (size_t i = first; i < std::min(positions.size(), first + most); i++) {
      const int32_t at =
          llama_batch_ext_add_embd(batch_.get(), route, {&image.values[i * image.width], 1, image.width});
      llama_batch_ext_set_pos(batch_.get(), at, positions[i].data());
    }
    decode();
  }
}

void Routes::decode() {
  const LoggedErrors errors;
  const int32_t status = llama_process(context_.get(), LLAMA_PROCESS_TYPE_DECODE, batch_.get());
  throwIfStopped(stop_);
  if (status != 0) errors.raise("ENGINE_FAILED", "The model failed with status " + std::to_string(status));
}

void Routes::requireKnown(const Tokens& tokens) const {
  const auto isKnown = [&](llama_token token) { return token >= 0 && token < vocabularySize_; };
  require(std::all_of(tokens.begin(), tokens.end(), isKnown), "tokens of the model's vocabulary");
}

}  // namespace vpsg
