// Random transforms, with torchvision's distributions. Each draws only from its generator, and
// treats all the pictures of a batch alike. A pair of numbers is the least and the most.
#pragma once

#include <wick/generator.hpp>
#include <wick/ops/rearranging.hpp>
#include <wick/ops/resampling.hpp>
#include <wick/tensor.hpp>

#include <array>
#include <cstdint>
#include <optional>

namespace wick::vision {

struct RandomResizedCropOptions {
  /// The crop's share of the area.
  std::array<double, 2> scale = {0.08, 1};
  /// Its width over its height.
  std::array<double, 2> ratio = {3.0 / 4, 4.0 / 3};
  Interpolation interpolation = Interpolation::Bilinear;
  std::optional<Generator> generator = {};
};

/// One number gives a square.
[[nodiscard]] WICK_API Tensor random_resized_crop(const Tensor& image, const Ints& size,
                                                  const RandomResizedCropOptions& options = {});

struct RandomCropOptions {
  /// Added first: to all sides, to {left and right, top and bottom}, or {left, top, right, bottom}.
  Ints padding = 0;
  /// Without it, a picture that is too small is an error.
  bool pad_if_needed = false;
  double fill = 0;
  PadMode padding_mode = PadMode::Constant;
  std::optional<Generator> generator = {};
};

/// One number gives a square.
[[nodiscard]] WICK_API Tensor random_crop(const Tensor& image, const Ints& size,
                                          const RandomCropOptions& options = {});

struct RandomFlipOptions {
  double p = 0.5;
  std::optional<Generator> generator = {};
};

[[nodiscard]] WICK_API Tensor random_horizontal_flip(const Tensor& image,
                                                     const RandomFlipOptions& options = {});
[[nodiscard]] WICK_API Tensor random_vertical_flip(const Tensor& image,
                                                   const RandomFlipOptions& options = {});

/// How far each factor may lie from the one that changes nothing.
struct ColorJitterOptions {
  double brightness = 0;
  double contrast = 0;
  double saturation = 0;
  /// At most 0.5.
  double hue = 0;
  std::optional<Generator> generator = {};
};

/// The four adjustments, in a random order.
[[nodiscard]] WICK_API Tensor color_jitter(const Tensor& image,
                                           const ColorJitterOptions& options = {});

struct RandomGrayscaleOptions {
  double p = 0.1;
  std::optional<Generator> generator = {};
};

/// The number of channels stays.
[[nodiscard]] WICK_API Tensor random_grayscale(const Tensor& image,
                                               const RandomGrayscaleOptions& options = {});

struct RandomRotationOptions {
  Interpolation interpolation = Interpolation::Nearest;
  Floats fill = 0;
  std::optional<Generator> generator = {};
};

/// `degrees` is a pair, or one number for as much either way.
[[nodiscard]] WICK_API Tensor random_rotation(const Tensor& image, const Floats& degrees,
                                              const RandomRotationOptions& options = {});

struct RandomAffineOptions {
  /// The most either way, as shares of the width and of the height.
  std::array<double, 2> translate = {0, 0};
  std::array<double, 2> scale = {1, 1};
  /// Along x, in the manner of `degrees`. Four numbers are a pair for x and a pair for y.
  Floats shear = 0;
  Interpolation interpolation = Interpolation::Nearest;
  Floats fill = 0;
  std::optional<Generator> generator = {};
};

/// `degrees` is a pair, or one number for as much either way.
[[nodiscard]] WICK_API Tensor random_affine(const Tensor& image, const Floats& degrees,
                                            const RandomAffineOptions& options = {});

struct RandomErasingOptions {
  double p = 0.5;
  /// The rectangle's share of the area.
  std::array<double, 2> scale = {0.02, 0.33};
  /// Its height over its width.
  std::array<double, 2> ratio = {0.3, 3.3};
  /// One number, or one for each channel.
  Floats value = 0;
  std::optional<Generator> generator = {};
};

/// Paints over a rectangle, in a copy.
[[nodiscard]] WICK_API Tensor random_erasing(const Tensor& image,
                                             const RandomErasingOptions& options = {});

}  // namespace wick::vision
