#pragma once

#include <wick/ops/resampling.hpp>
#include <wick/tensor.hpp>
#include <wick/vision/io.hpp>

#include <string_view>

namespace wick::vision {

/// What makes a network's input of a picture. The steps run in the order of the members.
struct WICK_API Preprocessing {
  /// From timm's config.json, or transformers' preprocessor_config.json. `name` is as for
  /// `models::find_model`.
  [[nodiscard]] static Preprocessing from_pretrained(std::string_view name);

  /// From uint8 [..., C, H, W] to float32.
  [[nodiscard]] Tensor operator()(const Tensor& image) const;

  ImageReadMode mode = ImageReadMode::RGB;
  /// As for `resize`, or empty for none.
  Ints resize_size = {};
  Interpolation interpolation = Interpolation::Bilinear;
  /// As for `center_crop`, or empty for none.
  Ints crop_size = {};
  /// Where the margins cannot be equal, transformers makes the first the smaller. torchvision makes
  /// it even.
  bool crop_rounds_down = false;
  /// Of values from 0 to 1.
  Floats mean = 0;
  Floats std = 1;
};

}  // namespace wick::vision
