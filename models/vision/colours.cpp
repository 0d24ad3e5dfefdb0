// The colour transforms. Results in uint8 are truncated, not rounded, wherever torchvision does so.
#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops/comparison.hpp>
#include <wick/ops/copy.hpp>
#include <wick/vision/transforms.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "models/vision/image.hpp"

namespace wick::vision {
namespace {

/// Returns whether the picture is greyscale. It is an error if it is not RGB either.
bool is_gray(const char* op, const Tensor& image) {
  size_of(op, image);
  check_dtype(op, image);
  if (image.size(-3) != 1 && image.size(-3) != 3)
    fail(ErrorKind::Shape, "{}: the picture must have 1 or 3 channels, not {}", op, image.shape());
  return image.size(-3) == 1;
}

Tensor gray_of(const char* op, const Tensor& image) {
  if (is_gray(op, image)) return image;
  const std::vector<Tensor> rgb = image.chunk(3, -3);
  return (0.2989 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]).to(image.dtype());
}

/// Interpolates from `base` at a factor of 0 to the picture at 1, and extrapolates beyond that.
Tensor blend(const char* op, const Tensor& image, const Tensor& base, double factor) {
  if (!(factor >= 0 && std::isfinite(factor)))
    fail(ErrorKind::Value, "{}: the factor must be 0 or more, not {}", op, factor);
  Tensor mixed = factor * image;
  if (base.defined()) mixed = mixed + (1 - factor) * base;
  return mixed.clamp(0, image.dtype() == DType::UInt8 ? 255 : 1).to(image.dtype());
}

}  // namespace

Tensor rgb_to_grayscale(const Tensor& image, const GrayscaleOptions& options) {
  const int64_t channels = options.num_output_channels;
  if (channels != 1 && channels != 3)
    fail(ErrorKind::Value, "rgb_to_grayscale: num_output_channels is 1 or 3, not {}", channels);
  return cat(std::vector(channels, gray_of("rgb_to_grayscale", image)), -3);
}

Tensor adjust_brightness(const Tensor& image, double factor) {
  is_gray("adjust_brightness", image);
  return blend("adjust_brightness", image, {}, factor);
}

Tensor adjust_contrast(const Tensor& image, double factor) {
  const Tensor gray = gray_of("adjust_contrast", image);
  const Tensor floats = gray.dtype() == DType::UInt8 ? gray.to(DType::Float32) : gray;
  return blend("adjust_contrast", image, floats.mean({-3, -2, -1}, true), factor);
}

Tensor adjust_saturation(const Tensor& image, double factor) {
  const Tensor result =
      blend("adjust_saturation", image, gray_of("adjust_saturation", image), factor);
  return image.size(-3) == 1 ? image : result;
}

Tensor adjust_hue(const Tensor& image, double factor) {
  if (!(std::abs(factor) <= 0.5))
    fail(ErrorKind::Value, "adjust_hue: the factor must be from -0.5 to 0.5, not {}", factor);
  if (is_gray("adjust_hue", image)) return image;
  const DType working = image.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  const std::vector<Tensor> rgb = convert_image_dtype(image, working).chunk(3, -3);
  const Tensor most = rgb[0].maximum(rgb[1]).maximum(rgb[2]);
  const Tensor chroma = most - rgb[0].minimum(rgb[1]).minimum(rgb[2]);
  // This is HSV's hue in units of 60 degrees, so red is 0, green is 2 and blue is 4.
  const Tensor hue =
      where(eq(most, rgb[0]), rgb[1] - rgb[2],
            where(eq(most, rgb[1]), rgb[2] - rgb[0] + 2 * chroma, rgb[0] - rgb[1] + 4 * chroma)) /
      where(chroma > 0, chroma, 1);
  // A channel is at its maximum within 60 degrees of its own hue, and at its minimum beyond 120.
  const Tensor own = tensor({0, 2, 4}, {working, image.device()}).view({3, 1, 1});
  const Tensor distance = ((hue + (6 * factor + 3) - own).remainder(6) - 3).abs();
  return convert_image_dtype(most - chroma * (distance - 1).clamp(0, 1), image.dtype());
}

}  // namespace wick::vision
