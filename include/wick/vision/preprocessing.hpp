#pragma once

#include <wick/models/file_system.hpp>
#include <wick/ops/resampling.hpp>
#include <wick/tensor.hpp>
#include <wick/vision/io.hpp>

#include <string_view>

namespace wick::vision {

/// The steps that turn a picture into a network's input. They run in the order of the members.
struct WICK_API Preprocessing {
  /// Reads timm's config.json, or transformers' preprocessor_config.json. `name` is as for
  /// `models::find_model`.
  [[nodiscard]] static Preprocessing from_pretrained(std::string_view name,
                                                     const models::FolderOptions& options = {});

  /// Converts uint8 [..., C, H, W] to the float32 that the network takes.
  [[nodiscard]] Tensor operator()(const Tensor& image) const;

  ImageReadMode mode = ImageReadMode::RGB;
  /// The size to pass to `resize`, or empty to skip that step.
  Ints resize_size = {};
  Interpolation interpolation = Interpolation::Bilinear;
  /// The size to pass to `center_crop`, or empty to skip that step.
  Ints crop_size = {};
  /// Rounds the crop's offset down when it is not a whole number, as transformers does. Otherwise
  /// it rounds to even, as torchvision does.
  bool crop_rounds_down = false;
  /// The mean and standard deviation to normalize with, for pixel values from 0 to 1.
  Floats mean = 0;
  Floats std = 1;
};

}  // namespace wick::vision
