#include "positions.h"

namespace vpsg {

std::vector<Position> imagePositions(Grid grid, int32_t start, const Permutation& permutation) {
  std::vector<Position> positions;
  positions.reserve(permutation.size());
  for (const int32_t cell : permutation) {
    positions.push_back({start, start + cell / grid.columns, start + cell % grid.columns, start});
  }
  return positions;
}

}  // namespace vpsg
