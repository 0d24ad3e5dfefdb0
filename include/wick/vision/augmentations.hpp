// Random transforms, with torchvision's distributions. Each draws only from its generator, and
// applies one draw to all the pictures of a batch. A pair of numbers is a range, {min, max}.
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
  /// The range of the crop's area, as a fraction of the picture's.
  std::array<double, 2> scale = {0.08, 1};
  /// The range of the crop's aspect ratio, width over height.
  std::array<double, 2> ratio = {3.0 / 4, 4.0 / 3};
  Interpolation interpolation = Interpolation::Bilinear;
  std::optional<Generator> generator = {};
};

/// `size` is {height, width}, or one number for a square.
[[nodiscard]] WICK_API Tensor random_resized_crop(const Tensor& image, const Ints& size,
                                                  const RandomResizedCropOptions& options = {});

struct RandomCropOptions {
  /// Pads before cropping. It is one number for all sides, {left and right, top and bottom}, or
  /// {left, top, right, bottom}.
  Ints padding = 0;
  /// Pads a picture that is smaller than the crop, which is otherwise an error.
  bool pad_if_needed = false;
  double fill = 0;
  PadMode padding_mode = PadMode::Constant;
  std::optional<Generator> generator = {};
};

/// `size` is {height, width}, or one number for a square.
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

/// Each number is the most that its factor may differ from the neutral one: 1, or 0 for the hue.
struct ColorJitterOptions {
  double brightness = 0;
  double contrast = 0;
  double saturation = 0;
  /// This is a fraction of the colour circle, and at most 0.5.
  double hue = 0;
  std::optional<Generator> generator = {};
};

/// Adjusts the brightness, contrast, saturation and hue, in a random order.
[[nodiscard]] WICK_API Tensor color_jitter(const Tensor& image,
                                           const ColorJitterOptions& options = {});

struct RandomGrayscaleOptions {
  double p = 0.1;
  std::optional<Generator> generator = {};
};

/// Converts to greyscale with the probability `p`, and keeps the number of channels.
[[nodiscard]] WICK_API Tensor random_grayscale(const Tensor& image,
                                               const RandomGrayscaleOptions& options = {});

struct RandomRotationOptions {
  Interpolation interpolation = Interpolation::Nearest;
  Floats fill = 0;
  std::optional<Generator> generator = {};
};

/// `degrees` is a range, or one number d for the range from -d to d.
[[nodiscard]] WICK_API Tensor random_rotation(const Tensor& image, const Floats& degrees,
                                              const RandomRotationOptions& options = {});

struct RandomAffineOptions {
  /// The largest shift in either direction, as fractions of the width and of the height.
  std::array<double, 2> translate = {0, 0};
  std::array<double, 2> scale = {1, 1};
  /// The shear along x, given as `degrees` is. Four numbers are a range for x and a range for y.
  Floats shear = 0;
  Interpolation interpolation = Interpolation::Nearest;
  Floats fill = 0;
  std::optional<Generator> generator = {};
};

/// `degrees` is a range, or one number d for the range from -d to d.
[[nodiscard]] WICK_API Tensor random_affine(const Tensor& image, const Floats& degrees,
                                            const RandomAffineOptions& options = {});

struct RandomErasingOptions {
  double p = 0.5;
  /// The range of the rectangle's area, as a fraction of the picture's.
  std::array<double, 2> scale = {0.02, 0.33};
  /// The range of the rectangle's aspect ratio, height over width.
  std::array<double, 2> ratio = {0.3, 3.3};
  /// The value to fill with: one number, or one for each channel.
  Floats value = 0;
  std::optional<Generator> generator = {};
};

/// With the probability `p`, returns a copy in which a random rectangle is filled with `value`.
[[nodiscard]] WICK_API Tensor random_erasing(const Tensor& image,
                                             const RandomErasingOptions& options = {});

}  // namespace wick::vision
