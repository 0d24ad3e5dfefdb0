// Separable, antialiased resampling. Pretrained networks saw pictures that Pillow resized, so uint8
// follows its arithmetic: 22-bit fixed-point weights, the horizontal pass first, and rounding after
// each pass. `interpolate` follows PyTorch's arithmetic instead.
#include <wick/from_values.hpp>
#include <wick/vision/transforms.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/fail.hpp"
#include "models/vision/image.hpp"

namespace wick::vision {
namespace {

using enum Interpolation;

constexpr int kWeightBits = 22;
/// Taps are padded to whole SIMD vectors of int16, so that the compiler needs no scalar tail.
constexpr int64_t kLanes = 8;

/// One dimension's change of size. Only the `count` outputs from `first` on are computed.
struct Axis {
  [[nodiscard]] double spacing() const {
    return static_cast<double>(from) / static_cast<double>(to);
  }

  int64_t dim;
  int64_t from;
  int64_t to;
  int64_t first;
  int64_t count;
};

double radius_of(Interpolation mode) {
  if (mode == Lanczos) return 3;
  return mode == Bicubic ? 2 : 1;
}

double sinc_of(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

double filter_at(double distance, Interpolation mode) {
  const double x = std::abs(distance);
  if (x >= radius_of(mode)) return 0;
  if (mode == Lanczos) return sinc_of(x) * sinc_of(x / 3);
  if (mode == Bilinear) return 1 - x;
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
}

/// The filter weights of each output. Each is split as `high * 256 + low`, because every CPU has a
/// fast dot product of int16.
class Taps {
 public:
  Taps(const Axis& axis, Interpolation mode) {
    const double stretch = std::max(axis.spacing(), 1.0);
    const double support = radius_of(mode) * stretch;
    vectors_ = std::min(static_cast<int64_t>(2 * support), axis.from) / kLanes + 1;
    high_.resize(axis.count * size());
    low_.resize(high_.size());
    std::vector<double> weights;
    for (int64_t i = 0; i < axis.count; ++i) {
      const double centre = (static_cast<double>(axis.first + i) + 0.5) * axis.spacing();
      const auto edge = [&](double place) {
        return std::clamp<int64_t>(static_cast<int64_t>(std::floor(place + 0.5)), 0, axis.from);
      };
      starts_.push_back(edge(centre - support));
      weights.clear();
      for (int64_t k = starts_.back(); k < edge(centre + support); ++k)
        weights.push_back(filter_at((static_cast<double>(k) - centre + 0.5) * (1 / stretch), mode));
      const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (int64_t k = 0; k < std::ssize(weights); ++k) {
        const int64_t weight = std::llround(weights[k] / sum * (1 << kWeightBits));
        high_[i * size() + k] = static_cast<std::int16_t>(weight / 256);
        low_[i * size() + k] = static_cast<std::int16_t>(weight % 256);
      }
    }
  }

  [[nodiscard]] int64_t size() const { return vectors_ * kLanes; }

  /// Computes output `i`. `line` must be padded with `size()` samples past its end.
  [[nodiscard]] std::uint8_t output(int64_t i, const std::int16_t* line) const {
    const std::int16_t* samples = line + starts_[i];
    const std::int16_t* high = &high_[i * size()];
    const std::int16_t* low = &low_[i * size()];
    int high_sum = 0;
    int low_sum = 0;
    for (int64_t k = 0; k < size(); ++k) {
      high_sum += samples[k] * high[k];
      low_sum += samples[k] * low[k];
    }
    const int sum = high_sum * 256 + low_sum + (1 << (kWeightBits - 1));
    return std::clamp(sum >> kWeightBits, 0, 255);
  }

 private:
  int64_t vectors_;
  std::vector<int64_t> starts_;
  std::vector<std::int16_t> high_;
  std::vector<std::int16_t> low_;
};

/// Filters the lines of [N, C, H, W] that run along the axis.
Tensor filtered(const Tensor& images, const Axis& axis, Interpolation mode) {
  if (axis.from == axis.to) return images.narrow(axis.dim, axis.first, axis.count);
  const Taps taps(axis, mode);
  const Tensor lines = images.movedim({1, axis.dim}, {2, 3});
  const Shape& sizes = lines.shape();
  const Shape& strides = lines.strides();
  const Tensor result = empty({sizes[0], sizes[1], sizes[2], axis.count}, {DType::UInt8, Device()});
  const auto* from = lines.const_strided_data_ptr<std::uint8_t>();
  auto* to = result.data_ptr<std::uint8_t>();
  std::vector<std::int16_t> line(axis.from + taps.size());
  const int64_t step = strides[3];
  for (int64_t n = 0; n < sizes[0] * sizes[1] * sizes[2]; ++n) {
    const std::uint8_t* samples = from + n / (sizes[1] * sizes[2]) * strides[0] +
                                  n / sizes[2] % sizes[1] * strides[1] + n % sizes[2] * strides[2];
    for (int64_t k = 0; k < axis.from; ++k) line[k] = samples[k * step];
    for (int64_t i = 0; i < axis.count; ++i) *to++ = taps.output(i, line.data());
  }
  return result.movedim({2, 3}, {1, axis.dim});
}

Tensor nearest(const Tensor& images, const Axis& axis) {
  std::vector<int64_t> positions;
  // Pillow accumulates the coordinate step by step, and that rounding decides the ties.
  double place = axis.spacing() / 2;
  for (int64_t i = 0; i < axis.first + axis.count; ++i, place += axis.spacing()) {
    if (i >= axis.first) positions.push_back(std::min(static_cast<int64_t>(place), axis.from - 1));
  }
  return images.index_select(axis.dim, tensor(positions, {.device = images.device()}));
}

Tensor resized(const Tensor& images, const Axis& rows, const Axis& columns, Interpolation mode) {
  if (mode == Nearest || mode == NearestExact) return nearest(nearest(images, rows), columns);
  if (images.dtype() != DType::UInt8 || !images.device().is_cpu()) {
    return interpolate(images, {.size = {rows.to, columns.to}, .mode = mode, .antialias = true})
        .narrow(2, rows.first, rows.count)
        .narrow(3, columns.first, columns.count);
  }
  // Pillow runs the vertical pass first when it shrinks a picture over 100 times as tall as wide.
  if (rows.from > 100 * columns.from && rows.to < rows.from)
    return filtered(filtered(images, rows, mode), columns, mode);
  return filtered(filtered(images, columns, mode), rows, mode);
}

}  // namespace

Size resized_size(const char* op, Size from, const Ints& size) {
  const Size given = size_from(op, size);
  if (size.size() == 2) return given;
  if (from.width <= from.height) return {size[0] * from.height / from.width, size[0]};
  return {size[0], size[0] * from.width / from.height};
}

Tensor resized_part(const char* op, const Tensor& image, Size size, const Box& part,
                    Interpolation interpolation) {
  check_dtype(op, image);
  if (interpolation == Linear || interpolation == Trilinear || interpolation == Area)
    fail(ErrorKind::Value, "{}: interpolation must be Nearest, Bilinear, Bicubic or Lanczos", op);
  const Size from = size_of(op, image);
  Shape shape = image.shape();
  shape[shape.size() - 2] = part.size.height;
  shape.back() = part.size.width;
  return resized(image.reshape({-1, image.size(-3), from.height, from.width}),
                 {2, from.height, size.height, part.top, part.size.height},
                 {3, from.width, size.width, part.left, part.size.width}, interpolation)
      .reshape(shape)
      .contiguous();
}

Tensor resize(const Tensor& image, const Ints& size, const ResizeOptions& options) {
  const Size wanted = resized_size("resize", size_of("resize", image), size);
  const Size to = size_from("resize", {wanted.height, wanted.width});
  return resized_part("resize", image, to, {0, 0, to}, options.interpolation);
}

}  // namespace wick::vision
