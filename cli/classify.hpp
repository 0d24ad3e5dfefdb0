#pragma once

#include <wick/device.hpp>
#include <wick/dtype.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

struct ClassifySettings {
  std::string model;
  std::vector<std::string> pictures;
  std::int64_t top = 5;
  /// Empty for the labels in the model's config.
  std::filesystem::path labels;
  Device device;
  std::optional<DType> quantize;
  bool json = false;
};

void classify(const ClassifySettings& settings);

}  // namespace wick::cli
