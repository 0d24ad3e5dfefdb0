#include "models/onnx/operators/resized_axes.hpp"

#include <algorithm>
#include <cmath>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

std::string_view transformation(const Call& c) {
  return c.word("coordinate_transformation_mode", "half_pixel");
}

bool crops(const Call& c) { return transformation(c) == "tf_crop_and_resize"; }

/// These attributes are how `interpolate(mode="nearest")` is exported.
bool is_pytorchs_nearest(const Call& c) {
  return c.word("mode", "nearest") == "nearest" && transformation(c) == "asymmetric" &&
         c.word("nearest_mode", "") == "floor" &&
         c.word("keep_aspect_ratio_policy", "stretch") == "stretch";
}

bool is_from_pytorch(const Call& c) { return c.producer().starts_with("pytorch"); }

/// An input that is absent may also be given as an empty one.
std::vector<double> numbers(const Call& c, std::size_t input) {
  return c.has(input) ? c.given(input).to_vector<double>() : std::vector<double>();
}

int64_t whole(double size) {
  if (!(size >= 0 && size < 1e15)) fail(ErrorKind::Value, "cannot resize to {} elements", size);
  return static_cast<int64_t>(size);
}

/// PyTorch scales by a float64, which the file has rounded: 30 * 2.1 is 63, but 30 * 2.1f is less.
/// This recovers it, as the first convergent of the continued fraction that rounds to `scale`.
double before_rounding(double scale) {
  constexpr double kLargestDenominator = 1 << 24;
  std::array<double, 2> numerators{0, 1};
  std::array<double, 2> denominators{1, 0};
  for (double rest = scale; rest > 0 && denominators[1] < kLargestDenominator;) {
    const double term = std::floor(rest);
    numerators = {numerators[1], term * numerators[1] + numerators[0]};
    denominators = {denominators[1], term * denominators[1] + denominators[0]};
    const double fraction = numerators[1] / denominators[1];
    if (static_cast<float>(fraction) == static_cast<float>(scale)) return fraction;
    rest = 1 / (rest - term);
  }
  return scale;
}

void keep_aspect_ratio(std::vector<ResizedAxis>& axes, std::string_view policy) {
  if (policy == "stretch") return;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ResizedAxis::scale);
  const ResizedAxis& model = policy == "not_larger" ? least : most;
  for (ResizedAxis& axis : axes) {
    // Dividing last keeps a half exact, so that it rounds up: 25 * 23 / 10 is 57.5.
    const double area = static_cast<double>(axis.size) * static_cast<double>(model.new_size);
    axis.new_size = whole(area / std::max(static_cast<double>(model.size), 1.0) + 0.5);
    axis.scale = model.scale;
  }
}

/// A scale such as 1.1 or 2.1 may leave a short axis unchanged, or exactly double it. PyTorch's
/// linear kernels copy an unchanged axis. Its nearest kernels for small images also repeat a
/// doubled one.
void take_pytorchs_shortcuts(const Call& c, std::vector<ResizedAxis>& axes) {
  constexpr int64_t kMaxOfSmallPicture = 128;
  int64_t sides = 0;
  for (const ResizedAxis& axis : axes) sides += axis.number >= 2 ? axis.new_size : 0;
  const bool repeats =
      is_pytorchs_nearest(c) && c.given(0).dim() == 4 && sides <= kMaxOfSmallPicture;
  const bool copies = repeats || c.word("mode", "") == "linear";
  for (ResizedAxis& axis : axes) {
    if (copies && axis.new_size == axis.size) axis.scale = 1;
    if (repeats && axis.new_size == 2 * axis.size) axis.scale = 2;
  }
}

/// The formulas of coordinate_transformation_mode, with each step rounded to `Real`.
template <class Real>
Real coordinate(std::string_view mode, const ResizedAxis& axis, Real i) {
  const auto size = static_cast<Real>(axis.size);
  const auto new_size = static_cast<Real>(axis.new_size);
  const auto scale = static_cast<Real>(axis.scale);
  if (mode == "asymmetric") return i / scale;
  if (mode == "tf_half_pixel_for_nn") return (i + Real{0.5}) / scale;
  if (mode == "align_corners") return axis.new_size == 1 ? 0 : i * (size - 1) / (new_size - 1);
  if (mode == "tf_crop_and_resize") {
    const auto from = static_cast<Real>(axis.from);
    const auto to = static_cast<Real>(axis.to);
    if (axis.new_size == 1) return (from + to) / 2 * (size - 1);
    return from * (size - 1) + i * (to - from) * (size - 1) / (new_size - 1);
  }
  if (mode == "pytorch_half_pixel" && axis.new_size == 1) return 0;
  if (mode != "half_pixel_symmetric") return (i + Real{0.5}) / scale - Real{0.5};
  const Real offset = size / 2 * (1 - new_size / (scale * size));
  return static_cast<Real>(offset + (i + 0.5) / scale - 0.5);
}

template <class Real>
Tensor source_coordinates(const Call& c, const ResizedAxis& axis, DType dtype) {
  const Tensor all = empty({axis.new_size}, {dtype, Device::cpu()});
  Real* const values = all.data_ptr<Real>();
  const std::string_view mode = transformation(c);
  for (int64_t i = 0; i < axis.new_size; ++i)
    values[i] = coordinate(mode, axis, static_cast<Real>(i));
  return all;
}

/// Where a coordinate decides between two elements, it is rounded as in ONNX Runtime. The scale's
/// own error then mostly cancels: 1 / 0.2f is 5 in float32, and just under 5 in float64.
Tensor deciding_coordinates(const Call& c, const ResizedAxis& axis) {
  return source_coordinates<float>(c, axis, DType::Float32).to(DType::Float64);
}

}  // namespace

std::vector<ResizedAxis> resized_axes(const Call& c) {
  const Tensor& x = c.given(0);
  const Shape chosen = distinct_axes(c.list("axes", range_of(0, x.dim())), x.dim());
  const std::vector<double> sizes = numbers(c, 3);
  const std::vector<double> given = sizes.empty() ? numbers(c, 2) : sizes;
  check_count(given.size(), chosen.size(), "scales or sizes");
  const std::vector<double> region = crops(c) ? numbers(c, 1) : std::vector<double>();
  if (crops(c)) check_count(region.size(), 2 * chosen.size(), "roi");
  const bool follows_pytorch = is_from_pytorch(c) || is_pytorchs_nearest(c);

  std::vector<ResizedAxis> axes;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    ResizedAxis& axis = axes.emplace_back(ResizedAxis{chosen[i], x.size(chosen[i]), 0, given[i]});
    const auto size = static_cast<double>(axis.size);
    if (sizes.empty()) {
      if (follows_pytorch) axis.scale = before_rounding(axis.scale);
      // ONNX Runtime multiplies in float32, in which 10 * 0.7 is 7 too.
      const double wanted = size * axis.scale;
      axis.new_size = whole(follows_pytorch ? wanted : static_cast<float>(wanted));
    } else {
      axis.new_size = whole(sizes[i]);
      axis.scale = sizes[i] / std::max(size, 1.0);
    }
    if (crops(c)) std::tie(axis.from, axis.to) = std::pair(region[i], region[chosen.size() + i]);
  }
  if (!sizes.empty()) keep_aspect_ratio(axes, c.word("keep_aspect_ratio_policy", "stretch"));
  if (is_from_pytorch(c)) take_pytorchs_shortcuts(c, axes);
  // Where no size changes, ONNX Runtime copies, even if the scales are a little over 1.
  const auto stays = [](const ResizedAxis& axis) { return axis.size == axis.new_size; };
  if (!follows_pytorch && !crops(c) && std::ranges::all_of(axes, stays)) return {};
  // With antialiasing, both it and PyTorch copy any axis whose size stays.
  const bool copies = c.flag("antialias") && !crops(c);
  std::erase_if(axes, [&](const ResizedAxis& axis) {
    return stays(axis) && (copies || axis.scale == 1 || axis.size == 0) && axis.from == 0 &&
           axis.to == 1;
  });
  for (const ResizedAxis& axis : axes) positive(axis.size, "the size of a resized axis");
  return axes;
}

Tensor source_coordinates(const Call& c, const ResizedAxis& axis) {
  return source_coordinates<double>(c, axis, DType::Float64);
}

Tensor nearest_sources(const Call& c, const ResizedAxis& axis) {
  if (is_pytorchs_nearest(c)) {
    // PyTorch multiplies by the reciprocal in float32, which rounds otherwise than a division.
    const auto spacing = static_cast<float>(1 / axis.scale);
    return floor(arange(axis.new_size, {DType::Float32, Device::cpu()}) * spacing);
  }
  const Tensor places = deciding_coordinates(c, axis);
  const std::string_view mode = c.word("nearest_mode", "round_prefer_floor");
  if (mode == "floor") return floor(places);
  if (mode == "ceil") return ceil(places);
  // Resize of set 10 did this, for which later sets have no mode.
  if (c.flag("wick.ceil_if_shrinking")) return axis.scale < 1 ? ceil(places) : floor(places);
  // ONNX Runtime takes a coordinate this close to a half for a tie.
  constexpr double kTie = 0.5 + 1e-6;
  return mode == "round_prefer_ceil" ? floor(places + kTie) : ceil(places - kTie);
}

Tensor extrapolated(const Call& c, const ResizedAxis& axis) {
  if (!crops(c)) return {};
  const Tensor places = deciding_coordinates(c, axis);
  return logical_or(lt(places, 0), gt(places, axis.size - 1));
}

}  // namespace wick::onnx
