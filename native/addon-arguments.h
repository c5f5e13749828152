// Reads JavaScript values. lib/ gives users their messages; these checks only keep a wrong value out of memory.
#pragma once

#include <napi.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "pixels.h"

namespace vpsg {

constexpr int kLongestSide = 1 << 20;

inline std::string toText(Napi::Value value) {
  return value.As<Napi::String>().Utf8Value();
}

inline std::vector<std::string> toTexts(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  std::vector<std::string> texts;
  for (uint32_t i = 0; i < array.Length(); i++) texts.push_back(toText(array[i]));
  return texts;
}

inline int toInt(Napi::Value value, int least, int most) {
  const double number = value.As<Napi::Number>().DoubleValue();
  if (number >= least && number <= most && number == std::floor(number)) return static_cast<int>(number);
  throw Napi::RangeError::New(value.Env(),
                              "Expected an integer from " + std::to_string(least) + " to " + std::to_string(most));
}

template <typename T>
Napi::TypedArrayOf<T> toTypedArray(Napi::Value value, napi_typedarray_type type) {
  if (value.IsTypedArray() && value.As<Napi::TypedArray>().TypedArrayType() == type) {
    return value.As<Napi::TypedArrayOf<T>>();
  }
  throw Napi::TypeError::New(value.Env(), "Expected another kind of typed array");
}

inline std::vector<int32_t> toInts(Napi::Value value) {
  const auto array = toTypedArray<int32_t>(value, napi_int32_array);
  return {array.Data(), array.Data() + array.ElementLength()};
}

inline std::vector<std::vector<int32_t>> toIntLists(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  std::vector<std::vector<int32_t>> lists;
  for (uint32_t i = 0; i < array.Length(); i++) lists.push_back(toInts(array[i]));
  return lists;
}

// Borrows `data`, which holds `height` rows of `width` pixels.
inline Pixels toPixels(Napi::Value data, int width, int height, size_t stride, size_t channels = 3) {
  const auto bytes = toTypedArray<uint8_t>(data, napi_uint8_array);
  const size_t row = channels * width;
  if (stride < row || bytes.ElementLength() < stride * (height - 1) + row) {
    throw Napi::RangeError::New(data.Env(), "Expected a buffer that holds every row");
  }
  return {bytes.Data(), width, height, stride};
}

}  // namespace vpsg
