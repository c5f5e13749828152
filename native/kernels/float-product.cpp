// A matrix product in fp32. Tokens lie across the lanes, so the matrix is read as published, at any row length.
#include <algorithm>
#include <iterator>

#include "floats.h"
#include "simd.h"

namespace vpsg {
namespace {

using namespace simd;

constexpr int kRows = 48;
constexpr int kDepth = 96;         // this much of the tokens stays in the first cache
constexpr int kSlab = 8 * kDepth;  // long enough runs of the matrix for the prefetcher

struct Scratch {
  float matrix[kRows][kSlab + 16];  // padded, so that the rows fall in different cache sets
  float sums[kRows * kPanel];
};

bool isFloat(ggml_type type) {
  return type == GGML_TYPE_F32 || type == GGML_TYPE_F16 || type == GGML_TYPE_BF16;
}

bool suits(const ggml_tensor* op) {
  if (!isPlainProduct(op) || !isFloat(op->src[1]->type)) return false;
  // For a few tokens, ggml's integer products of Q8_0 cost less than converting it.
  return isFloat(op->src[0]->type) || (op->src[0]->type == GGML_TYPE_Q8_0 && ggml_nrows(op) >= kPanel);
}

Plan plan(const ggml_tensor* op, int threads) {
  const int panels = ceilDivide(ggml_nrows(op), kPanel);
  // Each task transposes its tokens, so the matrix is only split where threads would be idle.
  const int splits = std::min<int>(ceilDivide(4 * threads, panels), ceilDivide(op->ne[0], kRows));
  return {0, panels * splits, 0, sizeof(Scratch) + op->src[0]->ne[0] * kPanel * sizeof(float)};
}

// Gives [depth, lanes].
void readTokens(const ggml_tensor* x, int64_t first, int tokens, int lanes, Scratch& scratch, float* to) {
  for (int64_t at = 0; at < x->ne[0]; at += kSlab) {
    const int depth = std::min<int64_t>(kSlab, x->ne[0] - at);
    for (int lane = 0; lane < lanes; lane += kLanes) {
      for (int i = 0; i < kLanes; i++) {
        const char* from = rowOf(x, first + std::min(lane + i, tokens - 1)) + at * x->nb[0];
        readFloats(x->type, from, scratch.matrix[i], depth);
      }
      transpose(scratch.matrix[0], std::size(scratch.matrix[0]), to + at * lanes + lane, lanes, kLanes, depth);
    }
  }
}

void sumRows(const ggml_tensor* matrix, int64_t first, int rows, const float* x, int lanes, Scratch& scratch) {
  std::fill_n(scratch.sums, rows * lanes, 0.0f);
  for (int64_t at = 0; at < matrix->ne[0]; at += kSlab) {
    const int depth = std::min<int64_t>(kSlab, matrix->ne[0] - at);
    const size_t offset = ggml_row_size(matrix->type, at);
    for (int r = 0; r < rows; r++)
      readFloats(matrix->type, rowOf(matrix, first + r) + offset, scratch.matrix[r], depth);
    for (int k = 0; k < depth; k += kDepth) {
      const Strided part{scratch.matrix[0] + k, std::size(scratch.matrix[0]), 1};
      addProducts(scratch.sums, rows, part, x + (at + k) * lanes, lanes, std::min(kDepth, depth - k));
    }
  }
}

void run(const ggml_tensor* op, const Plan& plan, int task, const void*, void* memory) {
  Scratch& scratch = *static_cast<Scratch*>(memory);
  float* x = reinterpret_cast<float*>(&scratch + 1);
  const int splits = plan.tasks / ceilDivide(ggml_nrows(op), kPanel);
  const int64_t first = int64_t{task / splits} * kPanel;
  const int tokens = std::min<int64_t>(kPanel, ggml_nrows(op) - first);
  const int lanes = ceilDivide(tokens, kLanes) * kLanes;
  readTokens(op->src[1], first, tokens, lanes, scratch, x);

  for (int64_t row = task % splits * kRows; row < op->ne[0]; row += splits * kRows) {
    const int rows = std::min<int64_t>(kRows, op->ne[0] - row);
    sumRows(op->src[0], row, rows, x, lanes, scratch);
    transpose(scratch.sums, lanes, reinterpret_cast<float*>(rowOf(op, first)) + row, op->ne[0], rows, tokens);
  }
}

}  // namespace

const Kernel kFloatProduct{suits, plan, nullptr, run};

}  // namespace vpsg
