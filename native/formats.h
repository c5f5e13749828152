#pragma once

#include <cstddef>
#include <cstdint>

namespace vpsg {

struct PixelFormat {
  int channels;  // 3 or 4
  bool blueFirst;
  bool alpha;  // else a fourth byte is padding
  bool premultiplied;
};

// Rewrites the pixels as tight RGB rows over white, in place.
void convertToRgb(uint8_t* data, int width, int height, size_t stride, PixelFormat format);

}  // namespace vpsg
