#pragma once

#include <new>

#include "ggml-cpp.h"

namespace vpsg {

// Host memory from ggml, which maps large buffers: Electron's allocator ends the process on a malloc of 2 GiB.
class Buffer {
 public:
  explicit Buffer(size_t bytes) : memory_(ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), bytes)) {
    if (!memory_) throw std::bad_alloc();
  }

  size_t size() const { return ggml_backend_buffer_get_size(memory_.get()); }

  template <typename T>
  T* as() const {
    return static_cast<T*>(ggml_backend_buffer_get_base(memory_.get()));
  }

 private:
  ggml_backend_buffer_ptr memory_;
};

}  // namespace vpsg
