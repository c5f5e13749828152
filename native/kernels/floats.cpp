#include "floats.h"

#include <algorithm>

#include "simd.h"

namespace vpsg {
namespace {

using namespace simd;

template <int Rows, int Vectors>
VPSG_TILE void tile(float* sums, Strided a, const float* b, size_t lanes, int depth) {
  Floats held[Rows][Vectors];
  each<Rows, Vectors>([&](int r, int v) { held[r][v] = load(sums + r * lanes + v * kLanes); });
  for (int k = 0; k < depth; k++, b += lanes, a.values += a.depthStep) {
    Floats across[Vectors];
    each<Vectors>([&](int v) { across[v] = load(b + v * kLanes); });
    each<Rows, Vectors>(
        [&](int r, int v) { held[r][v] = addProduct(held[r][v], all(a.values[r * a.rowStep]), across[v]); });
  }
  each<Rows, Vectors>([&](int r, int v) { store(sums + r * lanes + v * kLanes, held[r][v]); });
}

// Eight rows by eight columns. Each load takes four columns of a row and of the fourth row after it.
void transposeSquare(const float* from, size_t fromStep, float* to, size_t toStep) {
  each<2>([&](int half) {
    __m256 rows[4];
    each<4>([&](int r) {
      const float* low = from + r * fromStep + 4 * half;
      rows[r] = _mm256_set_m128(_mm_loadu_ps(low + 4 * fromStep), _mm_loadu_ps(low));
    });
    const __m256 left[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
    const __m256 right[] = {_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
    float* out = to + 4 * half * toStep;
    _mm256_storeu_ps(out, _mm256_shuffle_ps(left[0], left[1], 0x44));
    _mm256_storeu_ps(out + toStep, _mm256_shuffle_ps(left[0], left[1], 0xee));
    _mm256_storeu_ps(out + 2 * toStep, _mm256_shuffle_ps(right[0], right[1], 0x44));
    _mm256_storeu_ps(out + 3 * toStep, _mm256_shuffle_ps(right[0], right[1], 0xee));
  });
}

}  // namespace

void transpose(const float* from, size_t fromStep, float* to, size_t toStep, int rows, int columns) {
  for (int row = 0; row < rows; row += 8) {
    int column = 0;
    for (; row + 8 <= rows && column + 8 <= columns; column += 8) {
      transposeSquare(from + row * fromStep + column, fromStep, to + column * toStep + row, toStep);
    }
    for (; column < columns; column++) {
      for (int r = row; r < std::min(row + 8, rows); r++) to[column * toStep + r] = from[r * fromStep + column];
    }
  }
}

void addProducts(float* sums, int rows, Strided a, const float* b, int lanes, int depth) {
  for (int row = 0; row < rows; row += kTileRows) {
    const Strided part{a.values + row * a.rowStep, a.rowStep, a.depthStep};
    for (int lane = 0; lane < lanes; lane += kTileVectors * kLanes) {
      upTo<kTileRows>(rows - row, [&](auto height) {
        upTo<kTileVectors>((lanes - lane) / kLanes, [&](auto width) {
          tile<decltype(height)::value, decltype(width)::value>(sums + row * lanes + lane, part, b + lane, lanes,
                                                                depth);
        });
      });
    }
  }
}

void readFloats(ggml_type type, const void* from, float* to, int64_t count) {
  if (type == GGML_TYPE_F32) {
    std::memcpy(to, from, count * sizeof(float));
    return;
  }
  // ggml's own conversion of halves is scalar, so it only gets the tail.
  int64_t done = 0;
  for (; type == GGML_TYPE_F16 && done + kLanes <= count; done += kLanes) {
    store(to + done, loadHalves(static_cast<const ggml_fp16_t*>(from) + done));
  }
  if (done == count) return;
  ggml_get_type_traits(type)->to_float(static_cast<const ggml_fp16_t*>(from) + done, to + done, count - done);
}

}  // namespace vpsg
