// The geometric transforms, dtype conversion and normalization.
#include <wick/vision/transforms.hpp>

#include <wick/operators.hpp>
#include <wick/ops/copy.hpp>
#include <wick/ops/creation.hpp>
#include <wick/ops/rearranging.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "models/vision/image.hpp"

namespace wick::vision {
namespace {

double radians(double degrees) { return degrees * std::numbers::pi / 180; }

/// The sampling grid for `grid_sample`, [1, H, W, 2], with the source of each pixel of the result.
Tensor source_grid(Size size, const AffineOptions& options, const TensorOptions& like) {
  // [a b; c d] shears along y, then along x, and then rotates. Its determinant is 1, so its
  // inverse, which the grid needs, is [d -b; -c a].
  const double turn = radians(options.angle) - radians(options.shear[1]);
  const double slant = std::tan(radians(options.shear[0]));
  const double a = std::cos(turn) / std::cos(radians(options.shear[1]));
  const double c = std::sin(turn) / std::cos(radians(options.shear[1]));
  const double b = -a * slant - std::sin(radians(options.angle));
  const double d = -c * slant + std::cos(radians(options.angle));

  const auto width = static_cast<double>(size.width);
  const auto height = static_cast<double>(size.height);
  const Tensor x = arange(size.width, like) - ((width - 1) / 2 + options.translate[0]);
  const Tensor y =
      arange(size.height, like).view({1, -1, 1}) - ((height - 1) / 2 + options.translate[1]);
  const double across = 2 / (width * options.scale);
  const double down = 2 / (height * options.scale);
  return stack({x * (d * across) - y * (b * across), y * (a * down) - x * (c * down)}, -1);
}

Tensor warp(const char* op, const Tensor& image, const AffineOptions& options) {
  const Size size = size_of(op, image);
  check_dtype(op, image);
  const Interpolation mode = options.interpolation;
  if (mode != Interpolation::Nearest && mode != Interpolation::Bilinear)
    fail(ErrorKind::Value, "{}: interpolation must be Nearest or Bilinear", op);
  if (!(options.scale > 0))
    fail(ErrorKind::Value, "{}: scale must be positive, not {}", op, options.scale);
  for (const double number : {options.angle, options.translate[0], options.translate[1],
                              options.scale, options.shear[0], options.shear[1]}) {
    if (!std::isfinite(number)) fail(ErrorKind::Value, "{}: {} is not finite", op, number);
  }
  if (image.numel() == 0) return image;
  const DType working = image.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  const Tensor fill = by_channel(op, "fill", options.fill, image, working);
  // `grid_sample` gives 0 outside the picture, so the fill is subtracted first and added back
  // after.
  const Tensor planes = (image.to(working) - fill).reshape({1, -1, size.height, size.width});
  const Tensor grid = source_grid(size, options, {working, image.device()});
  const Tensor result = grid_sample(planes, grid, {mode}).reshape(image.shape()) + fill;
  return (image.dtype() == DType::UInt8 ? result.round() : result).to(image.dtype());
}

Tensor cropped(const char* op, const Tensor& image, const Box& box) {
  const Size size = size_of(op, image);
  const auto [height, width] = size_from(op, {box.size.height, box.size.width});
  // A box that lies further outside the picture than this gives the same zeros.
  const int64_t top = std::clamp(box.top, -height, size.height);
  const int64_t left = std::clamp(box.left, -width, size.width);
  const Shape margins{std::max<int64_t>(-left, 0), std::max<int64_t>(left + width - size.width, 0),
                      std::max<int64_t>(-top, 0), std::max<int64_t>(top + height - size.height, 0)};
  const Tensor inside = image.narrow(-2, top + margins[2], height - margins[2] - margins[3])
                            .narrow(-1, left + margins[0], width - margins[0] - margins[1]);
  return margins == Shape{0, 0, 0, 0} ? inside : pad(inside, margins);
}

}  // namespace

Tensor crop(const Tensor& image, int64_t top, int64_t left, int64_t height, int64_t width) {
  return cropped("crop", image, {top, left, {height, width}});
}

Tensor center_crop(const Tensor& image, const Ints& size) {
  const char* op = "center_crop";
  return cropped(op, image, centred_box(size_of(op, image), size_from(op, size)));
}

Tensor hflip(const Tensor& image) {
  size_of("hflip", image);
  return image.flip(-1);
}

Tensor vflip(const Tensor& image) {
  size_of("vflip", image);
  return image.flip(-2);
}

Tensor convert_image_dtype(const Tensor& image, DType dtype) {
  check_dtype("convert_image_dtype", image);
  if (dtype != DType::UInt8 && !is_floating_point(dtype))
    fail(ErrorKind::DType, "convert_image_dtype: a picture holds uint8 or floats, not {}", dtype);
  if (image.dtype() == dtype) return image;
  if (image.dtype() == DType::UInt8) return image.to(dtype) / 255;
  if (dtype != DType::UInt8) return image.to(dtype);
  // Each byte value takes an equal share of [0, 1]. Half floats would round 255.999 up to 256.
  const Tensor wide = image.dtype() == DType::Float64 ? image : image.to(DType::Float32);
  return (wide.clamp(0, 1) * 255.999).to(dtype);
}

Tensor normalize(const Tensor& image, const Floats& mean, const Floats& std) {
  size_of("normalize", image);
  if (!is_floating_point(image.dtype())) {
    fail(ErrorKind::DType,
         "normalize: the picture must hold floats, not {}: see convert_image_dtype", image.dtype());
  }
  if (std::ranges::count(std, 0.0) > 0) fail(ErrorKind::Value, "normalize: std cannot be 0");
  return (image - by_channel("normalize", "mean", mean, image, image.dtype())) /
         by_channel("normalize", "std", std, image, image.dtype());
}

Tensor rotate(const Tensor& image, double angle, const RotateOptions& options) {
  return warp("rotate", image,
              {.angle = -angle, .interpolation = options.interpolation, .fill = options.fill});
}

Tensor affine(const Tensor& image, const AffineOptions& options) {
  return warp("affine", image, options);
}

}  // namespace wick::vision
