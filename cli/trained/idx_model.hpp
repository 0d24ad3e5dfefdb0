// The networks for images in MNIST's format, and their preprocessing.
#pragma once

#include <wick/nn/sequential.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace wick::cli {

constexpr std::int64_t kIdxSide = 28;
constexpr std::int64_t kIdxClasses = 10;

struct IdxModel {
  /// `kind` is "cnn" or "mlp".
  IdxModel(const std::string& kind, std::vector<std::string> classes);
  static IdxModel load(const StateDict& state);

  std::vector<std::string> classes;
  nn::Sequential network;
};

/// From [N, 28, 28] bytes.
Tensor idx_inputs(const Tensor& pictures);
std::vector<std::string> numbered_classes();

}  // namespace wick::cli
