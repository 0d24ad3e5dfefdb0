// Resize has more ways to place its samples than `interpolate`, so it works out its own taps.
#include <algorithm>
#include <cmath>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

struct Axis {
  int64_t number;
  int64_t size;
  int64_t new_size;
  double scale;
  /// The part of it that tf_crop_and_resize samples, from 0 to 1.
  double from = 0;
  double to = 1;
};

std::string_view transformation(const Call& c) {
  return c.word("coordinate_transformation_mode", "half_pixel");
}

/// An input that is absent may also be given as an empty one.
std::vector<double> numbers(const Call& c, std::size_t input) {
  return c.has(input) ? c.given(input).to_vector<double>() : std::vector<double>();
}

int64_t whole(double size) {
  if (!(size >= 0 && size < 1e15)) fail(ErrorKind::Value, "cannot resize to {} elements", size);
  return static_cast<int64_t>(size);
}

std::vector<Axis> axes_of(const Call& c) {
  const Tensor& x = c.given(0);
  const Shape chosen = distinct_axes(c.list("axes", range_of(0, x.dim())), x.dim());
  const std::vector<double> sizes = numbers(c, 3);
  const std::vector<double> given = sizes.empty() ? numbers(c, 2) : sizes;
  check_count(given.size(), chosen.size(), "scales or sizes");
  const bool crops = transformation(c) == "tf_crop_and_resize";
  const std::vector<double> region = crops ? numbers(c, 1) : std::vector<double>();
  if (crops) check_count(region.size(), 2 * chosen.size(), "roi");

  std::vector<Axis> axes;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const auto size = static_cast<double>(x.size(chosen[i]));
    // The scales are float32, in which 0.7 * 10 is 7.
    const double wanted = sizes.empty() ? static_cast<float>(size * given[i]) : given[i];
    axes.push_back({chosen[i], x.size(chosen[i]), whole(wanted),
                    sizes.empty() ? given[i] : wanted / std::max(size, 1.0)});
    if (crops) std::tie(axes[i].from, axes[i].to) = std::pair(region[i], region[chosen.size() + i]);
  }
  const std::string_view policy = c.word("keep_aspect_ratio_policy", "stretch");
  if (sizes.empty() || policy == "stretch") return axes;
  const auto [least, most] = std::ranges::minmax(axes, {}, &Axis::scale);
  for (Axis& axis : axes) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    axis.new_size = whole(axis.scale * static_cast<double>(axis.size) + 0.5);
  }
  return axes;
}

/// Where each new element lies among the old ones.
Tensor places_along(const Call& c, const Axis& axis) {
  Tensor i = arange(axis.new_size, {DType::Float64, Device::cpu()});
  const auto size = static_cast<double>(axis.size);
  const double length = axis.scale * size;
  const std::string_view mode = transformation(c);
  if (mode == "asymmetric") return i / axis.scale;
  if (mode == "align_corners" || mode == "tf_crop_and_resize") {
    if (axis.new_size == 1)
      return i + (mode == "align_corners" ? 0 : (axis.from + axis.to) * (size - 1) / 2);
    const double span = (axis.to - axis.from) * (size - 1);
    return i * span / (length - 1) + axis.from * (size - 1);
  }
  if (mode == "pytorch_half_pixel" && axis.new_size == 1) return i;
  const double unused = size / 2 * (1 - static_cast<double>(axis.new_size) / length);
  return (i + 0.5) / axis.scale - 0.5 + (mode == "half_pixel_symmetric" ? unused : 0);
}

Tensor nearest(const Tensor& places, std::string_view mode) {
  if (mode == "floor") return floor(places);
  if (mode == "ceil") return ceil(places);
  return mode == "round_prefer_ceil" ? floor(places + 0.5) : ceil(places - 0.5);
}

Tensor cubic(const Tensor& distance, double a) {
  const Tensor& d = distance;
  const Tensor near = ((a + 2) * d - (a + 3)) * d * d + 1;
  return where(d <= 1, near, where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0));
}

/// Channels that came last stay last.
Tensor picked(const Tensor& x, int64_t axis, const Tensor& places) {
  const Tensor index = clamp(places, 0, x.size(axis) - 1).to(x.device(), DType::Int64);
  if (axis < 2 || x.stride(1) != 1) return x.index_select(axis, index);
  return x.movedim(1, -1).index_select(axis - 1, index).movedim(-1, 1);
}

Tensor filtered(const Call& c, const Tensor& x, const Axis& axis, const Tensor& places) {
  const bool is_cubic = c.word("mode", "") == "cubic";
  const double shrink = c.flag("antialias") ? std::min(axis.scale, 1.0) : 1;
  const int64_t reach = whole(std::ceil((is_cubic ? 2 : 1) / shrink));
  const Tensor taps =
      floor(places) + arange(1 - reach, reach + 1, {DType::Float64, Device::cpu()}).unsqueeze(1);
  const Tensor distance = abs(taps - places) * shrink;
  Tensor weights = is_cubic ? cubic(distance, c.real("cubic_coeff_a", -0.75)) : relu(1 - distance);
  if (c.flag("exclude_outside")) weights = weights * logical_and(taps >= 0, taps < axis.size);
  weights = (weights / weights.sum(0)).to(x.device(), x.dtype());
  const auto term = [&](int64_t tap) {
    return picked(x, axis.number, taps[tap]) * along(weights[tap], axis.number, x.dim());
  };
  Tensor y = term(0);
  for (int64_t tap = 1; tap < 2 * reach; ++tap) y = y + term(tap);
  return y;
}

Tensor resize(const Call& c) {
  const Tensor& x = c.given(0);
  const bool blends = c.word("mode", "nearest") != "nearest";
  Tensor y = blends && is_integral(x) ? x.to(DType::Float64) : x;
  Tensor outside;
  for (const Axis& axis : axes_of(c)) {
    if (axis.size == axis.new_size && (axis.scale == 1 || axis.size == 0) && axis.from == 0 &&
        axis.to == 1) {
      continue;
    }
    positive(std::min(axis.size, axis.new_size), "the size of a resized axis");
    const Tensor places = places_along(c, axis);
    y = blends ? filtered(c, y, axis, places)
               : picked(y, axis.number, nearest(places, c.word("nearest_mode", "")));
    if (transformation(c) != "tf_crop_and_resize") continue;
    const Tensor beyond = along(logical_or(places<0, places> axis.size - 1), axis.number, y.dim());
    outside = outside.defined() ? logical_or(outside, beyond) : beyond;
  }
  if (outside.defined()) y = where(outside.to(y.device()), c.real("extrapolation_value", 0), y);
  if (blends && x.dtype() == DType::UInt8) y = clamp(y, 0, UINT8_MAX);
  return blends && is_integral(x) ? round(y).to(x.dtype()) : typed_like(y, x);
}

Tensor sample_grid(const Call& c) {
  GridSampleOptions options{.align_corners = c.flag("align_corners")};
  const std::string_view mode = c.word("mode", "linear");
  if (mode == "nearest") options.mode = Interpolation::Nearest;
  if (mode.ends_with("cubic")) options.mode = Interpolation::Bicubic;
  const std::string_view padding = c.word("padding_mode", "zeros");
  if (padding == "border") options.padding_mode = GridPadding::Border;
  if (padding == "reflection") options.padding_mode = GridPadding::Reflection;
  return grid_sample(c[0], c[1], options);
}

}  // namespace

Operators resampling_operators() {
  return {
      {"Resize", 4,
       "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic "
       "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
       "align_corners|asymmetric|tf_crop_and_resize "
       "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
       "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
       resize},
      {"GridSample", 2,
       "align_corners mode=linear|bilinear|nearest|cubic|bicubic "
       "padding_mode=zeros|border|reflection",
       sample_grid},
  };
}

}  // namespace wick::onnx
