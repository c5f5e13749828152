#pragma once

#include <string>

namespace vpsg {

struct Settings {
  std::string backends;  // the folder of the back-end modules
  std::string model;
  std::string projector;
  std::string device;
  int threads;
  int batchSize;
  bool exactWeights;
};

constexpr int kMostImageTokens = 32768;

}  // namespace vpsg
