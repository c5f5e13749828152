#include "floats.h"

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

}  // namespace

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
