#pragma once

#include "kernels.h"

namespace vpsg {

// Element (row, k) is at values[row * rowStep + k * depthStep].
struct Strided {
  const float* values;
  size_t rowStep;
  size_t depthStep;
};

// sums[row][lane] += a(row, k) * b[k][lane], for each k in turn. `lanes` is a whole number of vectors.
void addProducts(float* sums, int rows, Strided a, const float* b, int lanes, int depth);

// to[column][row] = from[row][column]. Each side's rows lie its `step` floats apart.
void transpose(const float* from, size_t fromStep, float* to, size_t toStep, int rows, int columns);

// `count` values of any type, which are whole blocks of it.
void readFloats(ggml_type type, const void* from, float* to, int64_t count);

}  // namespace vpsg
