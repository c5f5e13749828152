#include "gguf-header.h"

#include <algorithm>

#include "error.h"
#include "ggml-cpp.h"

namespace vpsg {

GgufHeader readGgufHeader(const std::string& path) {
  const LoggedErrors errors;
  const AssertionsThrow guard;
  const gguf_context_ptr owner(gguf_init_from_file(path.c_str(), {/*no_alloc=*/true, /*ctx=*/nullptr}));
  const gguf_context* file = owner.get();
  if (!file) errors.raise("MODEL_INVALID", path + " is truncated or damaged: its header cannot be read");

  GgufHeader header;
  for (int64_t i = 0; i < gguf_get_n_kv(file); i++) {
    const char* key = gguf_get_key(file, i);
    const gguf_type type = gguf_get_kv_type(file, i);
    if (type == GGUF_TYPE_STRING) header.values[key] = gguf_get_val_str(file, i);
    if (type == GGUF_TYPE_UINT32) header.values[key] = std::to_string(gguf_get_val_u32(file, i));
  }
  for (int64_t i = 0; i < gguf_get_n_tensors(file); i++) {
    const uint64_t end = gguf_get_data_offset(file) + gguf_get_tensor_offset(file, i) + gguf_get_tensor_size(file, i);
    header.bytes = std::max(header.bytes, end);
    header.tensors.emplace_back(gguf_get_tensor_name(file, i));
  }
  return header;
}

}  // namespace vpsg
