#include "models/vision/image.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops/copy.hpp>

#include <cmath>

#include "base/fail.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

/// Converts to grey with ITU-R BT.601's weights, in 16-bit fixed point.
Tensor luma(const Tensor& rgb) {
  const auto channel = [&](int64_t c) { return rgb.narrow(-3, c, 1).to(DType::Int32); };
  const Tensor sum = channel(0) * 19595 + channel(1) * 38470 + channel(2) * 7471 + 32768;
  return sum.bitwise_right_shift(16).to(DType::UInt8);
}

}  // namespace

Size size_of(const char* op, const Tensor& image) {
  if (image.dim() < 3 || image.size(-3) == 0 || image.size(-2) == 0 || image.size(-1) == 0) {
    fail(ErrorKind::Shape, "{}: a picture is [..., C, H, W] with at least one pixel, not {}", op,
         image.shape());
  }
  return {image.size(-2), image.size(-1)};
}

Size size_from(const char* op, const Ints& size) {
  if (size.empty() || size.size() > 2 || size[0] < 1 || size.back() < 1)
    fail(ErrorKind::Value, "{}: a size is one or two positive numbers, not {}", op, size);
  if (size[0] > kMostPixels / size.back())
    fail(ErrorKind::Value, "{}: the size {} is over the limit of {} pixels", op, size, kMostPixels);
  return {size[0], size.back()};
}

void check_dtype(const char* op, const Tensor& image) {
  if (image.dtype() != DType::UInt8 && !is_floating_point(image.dtype()))
    fail(ErrorKind::DType, "{}: a picture holds uint8 or floats, not {}", op, image.dtype());
}

Box centred_box(Size outer, Size inner, bool rounds_down) {
  const auto margin = [&](int64_t spare) {
    if (spare < 0 || rounds_down) return spare / 2;
    return static_cast<int64_t>(std::nearbyint(static_cast<double>(spare) / 2));
  };
  return {margin(outer.height - inner.height), margin(outer.width - inner.width), inner};
}

Tensor by_channel(const char* op, const char* name, const Floats& values, const Tensor& image,
                  DType dtype) {
  if (values.size() != 1 && std::ssize(values) != image.size(-3)) {
    fail(ErrorKind::Shape, "{}: {} has {} numbers, but the picture {} has {} channels", op, name,
         values.size(), image.shape(), image.size(-3));
  }
  for (const double value : values) {
    if (image.dtype() == DType::UInt8 && !(value >= 0 && value <= 255))
      fail(ErrorKind::Value, "{}: {} is {}, but uint8 is from 0 to 255", op, name, value);
  }
  return tensor(std::span<const double>(values), {dtype, image.device()}).view({-1, 1, 1});
}

Tensor in_mode(const Tensor& image, ImageReadMode mode) {
  // A mode's code is its number of channels, and an even number ends with alpha.
  const auto wanted = static_cast<int64_t>(mode);
  const int64_t given = image.size(-3);
  if (wanted > 4) fail(ErrorKind::Value, "there is no ImageReadMode {}", wanted);
  if (mode == ImageReadMode::Unchanged || wanted == given) return image;
  if (given > 4) {
    fail(ErrorKind::Shape, "a picture is [..., C, H, W] with 1 to 4 channels, not {}",
         image.shape());
  }
  Tensor colours = image.narrow(-3, 0, given < 3 ? 1 : 3);
  if (given >= 3 && wanted < 3) colours = luma(colours);
  if (given < 3 && wanted >= 3) colours = cat({colours, colours, colours}, -3);
  if (wanted % 2 == 1) return colours;
  const Tensor last = image.narrow(-3, given - 1, 1);
  return cat({colours, given % 2 == 0 ? last : full_like(last, 255)}, -3);
}

Tensor convert_image_mode(const Tensor& image, ImageReadMode mode) {
  constexpr const char* kOp = "convert_image_mode";
  size_of(kOp, image);
  if (image.dtype() != DType::UInt8)
    fail(ErrorKind::DType, "{}: the image must be uint8, not {}", kOp, image.dtype());
  return in_mode(image, mode);
}

}  // namespace wick::vision
