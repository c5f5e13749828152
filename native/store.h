// Memory for what the engine keeps between calls: on the device while it has room, and else on the host.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "ggml-cpp.h"

namespace vpsg {

// A run of bytes in any back end's memory.
struct Span {
  ggml_backend_buffer_t buffer;
  char* data;
  size_t size;

  static Span of(const ggml_tensor* tensor);
  // A tensor in `context` that stands for these bytes, and owns none.
  ggml_tensor* asMatrix(ggml_context* context, ggml_type type, int64_t rows) const;
};

// Room for the descriptions of `tensors` tensors, and of a graph of them.
ggml_context_ptr tensorContext(size_t tensors);

// From ggml on the host too, which maps large buffers: Electron's allocator ends the process on a malloc of 2 GiB.
class Block {
 public:
  explicit Block(ggml_backend_buffer_ptr buffer, size_t size);

  // Where it is until the store's next `keep` or `shrinkTo`.
  Span span() const;
  // The spans lie end to end in the block.
  void gather(const std::vector<Span>& from) { copy(from, true); }
  void scatter(const std::vector<Span>& to) const { copy(to, false); }

 private:
  void copy(const std::vector<Span>& spans, bool inward) const;

  ggml_backend_buffer_ptr buffer_;
  size_t size_;
};

class Store {
 public:
  Store(ggml_backend_dev_t device, size_t mostOnDevice) : device_(device), mostOnDevice_(mostOnDevice) {}

  // A copy of `spans`, end to end. Older blocks move to the host if the device needs their room.
  std::shared_ptr<Block> keep(const std::vector<Span>& spans);
  // Moves the oldest blocks to the host, until the rest take at most `bytes` of the device.
  void shrinkTo(size_t bytes);

 private:
  size_t bytesOnDevice();
  bool makeRoom(size_t bytes);

  const ggml_backend_dev_t device_;
  const size_t mostOnDevice_;
  std::list<std::weak_ptr<Block>> onDevice_;  // oldest first
};

}  // namespace vpsg
