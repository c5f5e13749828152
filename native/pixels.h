#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace vpsg {

// Rows of RGB bytes, `stride` bytes apart. The caller owns them.
struct Pixels {
  const uint8_t* data;
  int width;
  int height;
  size_t stride;
};

// Stretches to tight RGB rows, byte for byte as Pillow's bicubic filter does: the models were trained on its output.
std::vector<uint8_t> resize(const Pixels& source, int width, int height);

}  // namespace vpsg
