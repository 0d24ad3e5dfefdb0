// The networks for folders of PNG, JPEG and WebP pictures.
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

/// Format 1 drops an image's alpha channel, and format 2 composites the image onto white. For a
/// table, the format is the encoder's version.
constexpr int kFormatOfNewRuns = 2;

nn::Sequential small_cnn(std::int64_t classes);

/// Whether a uint8 image looks entirely white.
bool is_white(const Tensor& picture);

struct PictureModel {
  static bool is_in(const StateDict& state) { return state.metadata.contains("pictures.version"); }
  static PictureModel load(const StateDict& state);
  /// This metadata, the weights and the key "model" are all that `load` needs.
  [[nodiscard]] Metadata metadata() const;

  /// A picture as this model's format reads it, ready for `preprocessing`.
  [[nodiscard]] Tensor read(const std::filesystem::path& file) const;
  /// Whether `read` composites an image onto white. It does not if the network takes an alpha
  /// channel.
  [[nodiscard]] bool composites_onto_white() const;
  /// Whether compositing leaves the image blank, as it does white ink on a transparent background.
  [[nodiscard]] bool erases(const std::filesystem::path& file) const;

  std::vector<std::string> classes;
  vision::Preprocessing preprocessing;
  /// The small network, or a ResNet.
  std::shared_ptr<nn::Layer> network;
  int format = kFormatOfNewRuns;
};

}  // namespace wick::cli
