// Transforms of [..., channels, height, width], on any device. A picture holds uint8, or floats
// from 0 to 1. A size is {height, width}. A result may be a view of the input, or the input itself.
#pragma once

#include <wick/ops/resampling.hpp>
#include <wick/tensor.hpp>

#include <array>
#include <cstdint>

namespace wick::vision {

struct ResizeOptions {
  /// `Bilinear`, `Bicubic`, `Lanczos`, or `Nearest`, which measures from the centres of pixels.
  Interpolation interpolation = Interpolation::Bilinear;
};

/// Resizes with antialiasing. One number is the size of the shorter side. For uint8 on the CPU, the
/// result is the same as Pillow's.
[[nodiscard]] WICK_API Tensor resize(const Tensor& image, const Ints& size,
                                     const ResizeOptions& options = {});

/// Any part of the crop that lies outside the picture is filled with 0.
[[nodiscard]] WICK_API Tensor crop(const Tensor& image, std::int64_t top, std::int64_t left,
                                   std::int64_t height, std::int64_t width);
/// `size` is {height, width}, or one number for a square.
[[nodiscard]] WICK_API Tensor center_crop(const Tensor& image, const Ints& size);

[[nodiscard]] WICK_API Tensor hflip(const Tensor& image);
[[nodiscard]] WICK_API Tensor vflip(const Tensor& image);

/// Converts between uint8 and floating dtypes, so that 255 is 1.
[[nodiscard]] WICK_API Tensor convert_image_dtype(const Tensor& image,
                                                  DType dtype = DType::Float32);
/// Computes `(image - mean) / std`, for floats. Each has one number, or one for each channel.
[[nodiscard]] WICK_API Tensor normalize(const Tensor& image, const Floats& mean, const Floats& std);

struct GrayscaleOptions {
  /// 1 or 3.
  std::int64_t num_output_channels = 1;
};

[[nodiscard]] WICK_API Tensor rgb_to_grayscale(const Tensor& image,
                                               const GrayscaleOptions& options = {});

/// A factor of 1 changes nothing. A factor of 0 gives black for the brightness, a uniform grey for
/// the contrast, and greyscale for the saturation.
[[nodiscard]] WICK_API Tensor adjust_brightness(const Tensor& image, double factor);
[[nodiscard]] WICK_API Tensor adjust_contrast(const Tensor& image, double factor);
[[nodiscard]] WICK_API Tensor adjust_saturation(const Tensor& image, double factor);
/// Shifts the hue by a fraction of the colour circle, from -0.5 to 0.5.
[[nodiscard]] WICK_API Tensor adjust_hue(const Tensor& image, double factor);

struct RotateOptions {
  /// `Nearest` or `Bilinear`.
  Interpolation interpolation = Interpolation::Nearest;
  /// The value for the area outside the source picture: one number, or one for each channel.
  Floats fill = 0;
};

/// Rotates counter-clockwise about the centre, by `angle` degrees. The size does not change.
[[nodiscard]] WICK_API Tensor rotate(const Tensor& image, double angle,
                                     const RotateOptions& options = {});

struct AffineOptions {
  /// The rotation in degrees. It is clockwise, as in torchvision.
  double angle = 0;
  /// The shift to the right and down, in pixels.
  std::array<double, 2> translate = {0, 0};
  double scale = 1;
  /// The shear along x and y, in degrees.
  std::array<double, 2> shear = {0, 0};
  /// `Nearest` or `Bilinear`.
  Interpolation interpolation = Interpolation::Nearest;
  /// The value for the area outside the source picture: one number, or one for each channel.
  Floats fill = 0;
};

/// Shears, scales and rotates a picture about its centre, and then translates it. The size does not
/// change.
[[nodiscard]] WICK_API Tensor affine(const Tensor& image, const AffineOptions& options = {});

}  // namespace wick::vision
