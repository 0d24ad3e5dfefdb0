#pragma once

#include <wick/device.hpp>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wick::cli {

struct TrainSettings {
  std::filesystem::path data = "/usr/share/datasets/fashion-mnist";
  std::string model = "cnn";
  Device device;
  int epochs = 3;
  std::uint64_t seed = 0;
  /// Empty for a new folder under runs/.
  std::filesystem::path out;
  bool json = false;
};

void train(const TrainSettings& settings);
void predict(const std::filesystem::path& folder, const std::vector<std::string>& files);

}  // namespace wick::cli
