#include "store.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

#include "backends.h"

namespace vpsg {
namespace {

Block onHost(size_t bytes) {
  ggml_backend_buffer_ptr buffer(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), bytes));
  if (!buffer) throw std::bad_alloc();
  return Block(std::move(buffer), bytes);
}

}  // namespace

Span Span::of(const ggml_tensor* tensor) {
  return {(tensor->view_src ? tensor->view_src : tensor)->buffer, static_cast<char*>(tensor->data),
          ggml_nbytes(tensor)};
}

ggml_tensor* Span::asMatrix(ggml_context* context, ggml_type type, int64_t rows) const {
  ggml_tensor* tensor = ggml_new_tensor_2d(context, type, size / ggml_type_size(type) / rows, rows);
  tensor->buffer = buffer;
  tensor->data = data;
  return tensor;
}

ggml_context_ptr tensorContext(size_t tensors) {
  const size_t bytes = tensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(tensors, false);
  return ggml_context_ptr(ggml_init({bytes, nullptr, /*no_alloc=*/true}));
}

Block::Block(ggml_backend_buffer_ptr buffer, size_t size) : buffer_(std::move(buffer)), size_(size) {
  // The scheduler takes an operation to where its weights are, and does not copy them to it.
  ggml_backend_buffer_set_usage(buffer_.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
}

Span Block::span() const {
  return {buffer_.get(), static_cast<char*>(ggml_backend_buffer_get_base(buffer_.get())), size_};
}

void Block::copy(const std::vector<Span>& spans, bool inward) const {
  const ggml_context_ptr context = tensorContext(2 * spans.size());
  std::vector<ggml_tensor*> inside;
  std::vector<ggml_tensor*> outside;
  Span part = span();
  for (const Span& other : spans) {
    part.size = other.size;
    inside.push_back(part.asMatrix(context.get(), GGML_TYPE_I8, 1));
    outside.push_back(other.asMatrix(context.get(), GGML_TYPE_I8, 1));
    part.data += part.size;
  }
  ggml_backend_tensor_copy_n((inward ? outside : inside).data(), (inward ? inside : outside).data(), spans.size());
}

std::shared_ptr<Block> Store::keep(const std::vector<Span>& spans) {
  size_t bytes = 0;
  for (const Span& span : spans) bytes += span.size;
  ggml_backend_buffer_ptr buffer;
  if (makeRoom(bytes)) buffer.reset(ggml_backend_buft_alloc_buffer(ggml_backend_dev_buffer_type(device_), bytes));
  const bool fitted = buffer != nullptr;
  const auto block = std::make_shared<Block>(fitted ? Block(std::move(buffer), bytes) : onHost(bytes));
  block->gather(spans);
  if (fitted) onDevice_.push_back(block);
  return block;
}

size_t Store::bytesOnDevice() {
  onDevice_.remove_if([](const std::weak_ptr<Block>& block) { return block.expired(); });
  size_t held = 0;
  for (const std::weak_ptr<Block>& block : onDevice_) held += block.lock()->span().size;
  return held;
}

void Store::shrinkTo(size_t bytes) {
  for (size_t held = bytesOnDevice(); held > bytes; onDevice_.pop_front()) {
    Block& oldest = *onDevice_.front().lock();
    Block moved = onHost(oldest.span().size);
    moved.gather({oldest.span()});
    oldest = std::move(moved);
    held -= oldest.span().size;
  }
}

bool Store::makeRoom(size_t bytes) {
  if (isCpu(device_) || bytes > ggml_backend_buft_get_max_size(ggml_backend_dev_buffer_type(device_))) return false;
  // Three quarters stay free for a larger view's graphs, and for other programs. But Metal's memory is the host's, so a
  // move frees none. What it calls free is only an allowance less our own use: see ggml_metal_device_get_memory.
  const size_t share = hasBackend(device_, "MTL") ? SIZE_MAX : (freeBytes(device_) + bytesOnDevice()) / 4;
  const size_t most = std::min(mostOnDevice_, share);
  if (bytes > most) return false;
  shrinkTo(most - bytes);
  return true;
}

}  // namespace vpsg
