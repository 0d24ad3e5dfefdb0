// Resize has more ways to place its samples than `interpolate`, so it works out its own taps.
#include <algorithm>
#include <cmath>

#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/resized_axes.hpp"

namespace wick::onnx {
namespace {

Tensor cubic(const Tensor& distance, double a) {
  const Tensor& d = distance;
  const Tensor near = ((a + 2) * d - (a + 3)) * d * d + 1;
  return where(d <= 1, near, where(d < 2, a * (((d - 5) * d + 8) * d - 4), 0));
}

/// Preserves channels-last strides.
Tensor picked(const Tensor& x, int64_t axis, const Tensor& places) {
  const Tensor index = clamp(places, 0, x.size(axis) - 1).to(x.device(), DType::Int64);
  if (axis < 2 || x.stride(1) != 1) return x.index_select(axis, index);
  return x.movedim(1, -1).index_select(axis - 1, index).movedim(-1, 1);
}

Tensor filtered(const Call& c, const Tensor& x, const ResizedAxis& axis) {
  const bool is_cubic = c.word("mode", "") == "cubic";
  const double shrink = c.flag("antialias") ? std::min(axis.scale, 1.0) : 1;
  const auto reach = static_cast<int64_t>(std::ceil((is_cubic ? 2 : 1) / shrink));
  const Tensor places = source_coordinates(c, axis);
  Tensor taps =
      floor(places) + arange(1 - reach, reach + 1, {DType::Float64, Device::cpu()}).unsqueeze(1);
  const Tensor distance = abs(taps - places) * shrink;
  Tensor weights = is_cubic ? cubic(distance, c.real("cubic_coeff_a", -0.75)) : relu(1 - distance);
  if (c.flag("exclude_outside")) weights = weights * logical_and(taps >= 0, taps < axis.size);
  // A tap of zero weight would still propagate a NaN, so it reads the nearest element, which counts
  // anyway.
  taps = where(weights == 0, round(places), taps);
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
  Tensor y = blends ? as_float(is_half(x.dtype()) ? x.to(DType::Float32) : x) : x;
  Tensor outside;
  for (const ResizedAxis& axis : resized_axes(c)) {
    if (axis.new_size == 0) {
      y = y.narrow(axis.number, 0, 0);
      continue;
    }
    y = blends ? filtered(c, y, axis) : picked(y, axis.number, nearest_sources(c, axis));
    if (Tensor beyond = extrapolated(c, axis); beyond.defined()) {
      beyond = along(beyond, axis.number, y.dim());
      outside = outside.defined() ? logical_or(outside, beyond) : beyond;
    }
  }
  if (outside.defined()) {
    const Tensor filler = tensor(c.real("extrapolation_value", 0), {.device = y.device()});
    y = where(outside.to(y.device()), filler.to(y.dtype()), y);
  }
  // A cubic filter overshoots.
  if (blends && is_integral(x))
    y = clamp(round(y), finite_limit(x.dtype(), false), finite_limit(x.dtype(), true));
  return y.to(x.dtype());
}

Tensor sample_grid(const Call& c) {
  GridSampleOptions options{.align_corners = c.flag("align_corners")};
  const std::string_view mode = c.word("mode", "linear");
  if (mode == "nearest") options.mode = Interpolation::Nearest;
  if (mode == "cubic") options.mode = Interpolation::Bicubic;
  const std::string_view padding = c.word("padding_mode", "zeros");
  if (padding == "border") options.padding_mode = GridPadding::Border;
  if (padding == "reflection") options.padding_mode = GridPadding::Reflection;
  return grid_sample(c[0], c[1], options);
}

/// Maps the normalised coordinates of each pixel's centre, the width's first, through `theta`.
Tensor affine_grid(const Call& c) {
  const Tensor& theta = c.given(0);
  const Shape size = c.ints(1);
  const int64_t axes = std::ssize(size) - 2;
  if ((axes != 2 && axes != 3) || theta.shape() != Shape{size[0], axes, axes + 1})
    fail(ErrorKind::Shape, "the matrices {} do not suit the size {}", theta.shape(), size);
  const Tensor matrices = theta.to(accumulator_dtype(theta.dtype()));
  const Shape to_grid = joined({{size[0]}, Shape::filled(axes, 1), {axes}});
  Tensor grid = matrices.select(2, axes).reshape(to_grid);
  for (int64_t i = 0; i < axes; ++i) {
    const int64_t count = positive(size[axes + 1 - i], "each size of the grid");
    const double edge = c.flag("align_corners") ? 1 : 1 - 1 / static_cast<double>(count);
    const Tensor line = linspace(-edge, edge, count, {matrices.dtype(), matrices.device()});
    grid = grid + matrices.select(2, i).reshape(to_grid) * along(line, axes - i, axes + 2);
  }
  return grid.to(theta.dtype());
}

}  // namespace

Operators resampling_operators() {
  return {
      {"Resize", 4,
       "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic "
       "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
       "align_corners|asymmetric|tf_crop_and_resize|tf_half_pixel_for_nn "
       "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
       "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil wick.ceil_if_shrinking",
       resize},
      {"AffineGrid", 2, "align_corners", affine_grid},
      {"GridSample", 2,
       "align_corners mode=linear|nearest|cubic "
       "padding_mode=zeros|border|reflection",
       sample_grid},
  };
}

}  // namespace wick::onnx
