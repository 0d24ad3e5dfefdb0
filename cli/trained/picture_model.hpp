// The networks for folders of PNG and JPEG pictures.
#pragma once

#include <wick/models/resnet.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/vision/preprocessing.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "trained/stored.hpp"

namespace wick::cli {

/// Format 1 drops a picture's alpha. Format 2 lays the picture over white, as a page shows it. A
/// table's run has the same number for its encoder.
constexpr int kFormatOfNewRuns = 2;

nn::Sequential small_cnn(std::int64_t classes);

/// Whether the eye would see no mark in a picture of bytes.
bool is_white(const Tensor& picture);

struct PictureModel {
  static bool is_in(const StateDict& state) { return state.metadata.contains("pictures.version"); }
  static PictureModel load(const StateDict& state);
  /// With the weights and the key "model", it is all that `load` needs.
  [[nodiscard]] Metadata metadata() const;

  /// A picture as this model's format reads it, ready for `preprocessing`.
  [[nodiscard]] Tensor read(const std::filesystem::path& file) const;
  /// Whether `read` lays a picture over white. A network that takes alpha is given it.
  [[nodiscard]] bool composites_onto_white() const;
  /// Whether that leaves nothing of what the picture shows, as with white ink.
  [[nodiscard]] bool erases(const std::filesystem::path& file) const;

  std::vector<std::string> classes;
  vision::Preprocessing preprocessing;
  /// The small network, or a ResNet.
  std::shared_ptr<nn::Layer> network;
  int format = kFormatOfNewRuns;
};

}  // namespace wick::cli
