// The networks for folders of PNG and JPEG pictures.
#pragma once

#include <wick/models/resnet.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/vision/preprocessing.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trained/stored.hpp"

namespace wick::cli {

nn::Sequential small_cnn(std::int64_t classes);

struct PictureModel {
  static bool is_in(const StateDict& state) { return state.metadata.contains("pictures.version"); }
  static PictureModel load(const StateDict& state);
  /// With the weights and the key "model", it is all that `load` needs.
  [[nodiscard]] Metadata metadata() const;

  std::vector<std::string> classes;
  vision::Preprocessing preprocessing;
  /// The small network, or a ResNet.
  std::shared_ptr<nn::Layer> network;
};

}  // namespace wick::cli
