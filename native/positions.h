// The hook that VPSG needs: which M-RoPE position each image token gets. Pure arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace vpsg {

using Position = std::array<int32_t, 4>;  // time, row, column, and time again for rotary pairs that are left over
using Permutation = std::vector<int32_t>;

// An image as the decoder sees it: a token a cell, in raster order.
struct Grid {
  int32_t columns = 0;
  int32_t rows = 0;

  int32_t cells() const { return columns * rows; }
  // How far the image moves the positions of the text after it.
  int32_t span() const { return std::max(columns, rows); }

  bool isPermutedBy(const Permutation& permutation) const {
    const auto isCell = [&](int32_t cell) { return cell >= 0 && cell < cells(); };
    return permutation.size() == static_cast<size_t>(cells()) &&
           std::all_of(permutation.begin(), permutation.end(), isCell);
  }
};

// Token i takes the position of cell permutation[i], in an image that begins at position `start`.
std::vector<Position> imagePositions(Grid grid, int32_t start, const Permutation& permutation);

}  // namespace vpsg
