// Resizes with separable filters, one dimension at a time. The filter weights are computed on the
// input's device, so nothing is uploaded.
#include <algorithm>
#include <cmath>

#include "ops/dimensions.hpp"
#include "ops/resampling_filters.hpp"
#include "ops/sparse_product.hpp"

namespace wick {
namespace {

using enum Interpolation;

/// One dimension's change of size.
struct Resize {
  int64_t dim;
  int64_t from;
  int64_t to;
  /// The distance between two neighbouring outputs, in pixels of the input.
  double spacing;
};

/// Output `i` is the sum over `k` of `weights[k][i]` times the input at `positions[k][i]`.
struct Taps {
  Tensor positions;
  Tensor weights;
};

Tensor filtered(const Tensor& x, int64_t dim, const Taps& taps) {
  const Shape order = memory_order(x);
  const int64_t place = std::ranges::find(order, dim) - order.begin();
  const Tensor lines = permute(x, order);
  const Tensor y = sparse_product(
      reshape(lines, with_sizes({1}, lines_along(lines.shape(), place))),
      pattern_of_taps(unsqueeze(t(taps.positions), 0)), reshape(t(taps.weights), {1, -1}));
  return movedim(view(y, spliced(lines.shape(), place, place + 1, {y.size(2)})),
                 identity_order(x.dim()), order);
}

/// The positions of `count` consecutive taps, starting at each element of `first`.
Tensor run_from(const Tensor& first, int64_t count) {
  return first + unsqueeze(arange(count, {.device = first.device()}), 1);
}

Tensor nearest_positions(const Resize& resize, bool exact, Device device) {
  Tensor outputs = arange(resize.to, {.device = device});
  if (!exact && resize.to == resize.from) return outputs;
  if (!exact && resize.to == 2 * resize.from) return floor_divide(outputs, 2);
  // This is float32 for any input, because PyTorch's rounding decides the ties.
  const Tensor places = (to(outputs, DType::Float32) + (exact ? 0.5 : 0)) * resize.spacing;
  return clamp_max(to(places, DType::Int64), resize.from - 1);
}

Tensor averaged(const Tensor& x, const std::vector<Resize>& resizes) {
  Shape size = Sizes(x.shape()).subspan(2);
  for (const Resize& resize : resizes) size[resize.dim - 2] = resize.to;
  if (size.size() == 1) return adaptive_avg_pool1d(x, size);
  return size.size() == 2 ? adaptive_avg_pool2d(x, size) : adaptive_avg_pool3d(x, size);
}

/// The taps of the 2 samples, or for a cubic the 4, around each output's centre.
Taps neighbouring_taps(const Resize& resize, bool cubic, bool align_corners,
                       const TensorOptions& like) {
  const Tensor outputs = arange(resize.to, like);
  Tensor places =
      align_corners ? outputs * resize.spacing : among_centres(outputs + 0.5, resize.spacing);
  if (!cubic) places = clamp_min(places, 0);
  const Tensor before = clamp_max(floor(places), resize.from - 1);
  const Tensor fraction = clamp_max(places - before, 1);
  const Tensor weights = cubic ? stack(cubic_weights(fraction)) : stack({1 - fraction, fraction});
  const Tensor first = to(before, DType::Int64) - (cubic ? 1 : 0);
  return {clamp(run_from(first, weights.size(0)), 0, resize.from - 1), weights};
}

int64_t radius_of(Interpolation mode) {
  if (mode == Lanczos) return 3;
  return mode == Bicubic ? 2 : 1;
}

/// The filter's weight, for a distance within its radius.
Tensor filter_at(const Tensor& distance, Interpolation mode) {
  if (mode == Lanczos) return sinc(distance) * sinc(distance / radius_of(mode));
  if (mode != Bicubic) return 1 - distance;
  return where(distance < 1, near_cubic(distance, kSmoothCubic), far_cubic(distance, kSmoothCubic));
}

/// The taps for antialiasing. When downsampling, the filter is widened by the spacing. It is cut
/// off at the input's ends, and its weights are normalized to a sum of 1.
Taps antialiased_taps(const Resize& resize, Interpolation mode, const TensorOptions& like) {
  const Tensor spacing = scalar_tensor(resize.spacing, *like.dtype);
  const Tensor stretch = clamp_min(spacing, 1);
  const Tensor support = stretch * radius_of(mode);
  const Tensor centres = (arange(resize.to, like) + 0.5) * spacing;
  const Tensor first = clamp(to(centres - support + 0.5, DType::Int64), 0, resize.from - 1);
  const Tensor last = clamp_max(to(centres + support + 0.5, DType::Int64), resize.from) - 1;
  const auto count = static_cast<int64_t>(2 * support.item<double>()) + 1;
  const Tensor positions = run_from(first, std::min(count, resize.from));
  const Tensor distance = abs((positions - centres + 0.5) * reciprocal(stretch));
  const Tensor weights = where(logical_and(positions <= last, distance < radius_of(mode)),
                               filter_at(distance, mode), 0);
  // The taps that only pad a short filter are left out, because a weight of 0 would turn infinity
  // into NaN.
  return {where(positions > last, kAbsentPosition, positions), weights / sum(weights, 0)};
}

Taps taps_of(const Resize& resize, const InterpolateOptions& options, const TensorOptions& like) {
  if (options.antialias) return antialiased_taps(resize, options.mode, like);
  return neighbouring_taps(resize, options.mode == Bicubic, options.align_corners, like);
}

/// Filters uint8 in fixed point, as PyTorch does, to give the same bytes. Taps on the same sample
/// are merged, the weights get as many fraction bits as let the largest fit in int16, and each pass
/// rounds.
Tensor filtered_bytes(const Tensor& x, int64_t dim, const Taps& taps) {
  const Tensor first = taps.positions[0];
  const Tensor weights = scatter_add_(
      zeros_like(taps.weights), 0,
      where(taps.positions == kAbsentPosition, 0, taps.positions - first), taps.weights);
  const Tensor positions = clamp_max(run_from(first, weights.size(0)), x.size(dim) - 1);
  const Tensor bits = clamp_max(ceil(log2(32767.5 / max(weights))) - 1, 22);
  const Tensor scaled = weights * exp2(bits);
  const Taps fixed{positions, trunc(scaled + 0.5 * sign(scaled))};
  // Float64 holds the fixed-point sums exactly. At 8 bytes for each byte, it takes a part at a
  // time.
  constexpr int64_t kPartElements = 1 << 18;
  Shape others = x.shape();
  others[dim] = 0;
  const int64_t across = std::ranges::max_element(others) - others.begin();
  const int64_t length = x.size(across) / (x.numel() / kPartElements + 1) + 1;
  std::vector<Tensor> parts;
  for (const Tensor& part : split(x, length, across)) {
    const Tensor sums = filtered(to(part, DType::Float64), dim, fixed);
    parts.push_back(to(clamp_(add_(mul_(sums, exp2(-bits)), 0.5), 0, 255), DType::UInt8));
  }
  return cat(parts, across);
}

bool is_nearest(Interpolation mode) { return mode == Nearest || mode == NearestExact; }

/// The number of spatial dimensions that a mode needs, or 0 if it takes any.
int64_t spatial_rank_of(Interpolation mode) {
  if (is_nearest(mode) || mode == Area) return 0;
  if (mode == Linear) return 1;
  return mode == Trilinear ? 3 : 2;
}

void check_mode(const Tensor& x, const InterpolateOptions& options) {
  const Interpolation mode = options.mode;
  const int64_t rank = spatial_rank_of(mode);
  if (x.dim() < 3 || x.dim() > 5 || (rank != 0 && x.dim() != rank + 2)) {
    fail(ErrorKind::Shape, "this mode takes [N, C, ...] with {} spatial dimensions, not {}",
         rank == 0 ? "1 to 3" : std::to_string(rank), x.shape());
  }
  if (x.dtype() != DType::UInt8 || mode == Area) check_floating(x, "the input");
  if (options.align_corners && (rank == 0 || mode == Lanczos))
    fail(ErrorKind::Value, "align_corners is only for the linear modes and Bicubic");
  if (options.antialias && rank != 2)
    fail(ErrorKind::Value, "antialias is only for Bilinear, Bicubic and Lanczos");
  if (mode == Lanczos && !options.antialias) fail(ErrorKind::Value, "Lanczos needs antialias");
}

Resize resize_of(const Tensor& x, int64_t dim, const InterpolateOptions& options) {
  const auto entry = [&](const auto& list) { return list[list.size() == 1 ? 0 : dim - 2]; };
  const auto from = static_cast<double>(x.size(dim));
  const bool scales = options.size.empty();
  const double to = scales ? std::floor(from * entry(options.scale_factor))
                           : static_cast<double>(entry(options.size));
  if (!(from >= 1 && to >= 1 && to < 0x1p53))
    fail(ErrorKind::Shape, "cannot resize dimension {} of {} to {}", dim, x.shape(), to);
  double spacing = from / to;
  if (options.align_corners) {
    spacing = to > 1 ? (from - 1) / (to - 1) : 0;
  } else if (scales && !options.recompute_scale_factor) {
    spacing = 1 / entry(options.scale_factor);
  }
  return {dim, x.size(dim), static_cast<int64_t>(to), spacing};
}

/// Lists the dimensions that change, from the last to the first.
std::vector<Resize> resizes_of(const Tensor& x, const InterpolateOptions& options) {
  if (options.size.empty() == options.scale_factor.empty())
    fail(ErrorKind::Value, "give either size or scale_factor");
  const int64_t given = std::ssize(options.size) + std::ssize(options.scale_factor);
  if (given != 1 && given != x.dim() - 2) {
    fail(ErrorKind::Shape, "{} has {} spatial dimensions, but there are {} sizes or factors",
         x.shape(), x.dim() - 2, given);
  }
  if (options.recompute_scale_factor && !options.size.empty())
    fail(ErrorKind::Value, "recompute_scale_factor does not apply to a size");
  std::vector<Resize> resizes;
  for (int64_t dim = x.dim() - 1; dim >= 2; --dim) {
    const Resize resize = resize_of(x, dim, options);
    // A factor just over 1 may leave the size unchanged, but these modes still shift the samples.
    const bool shifts =
        resize.spacing != 1 && !options.antialias &&
        (options.mode == NearestExact || (options.mode == Bicubic && x.dtype() != DType::UInt8));
    if (resize.from != resize.to || shifts) resizes.push_back(resize);
  }
  return resizes;
}

}  // namespace

Tensor interpolate(const Tensor& x, const InterpolateOptions& options) {
  const Op op("interpolate");
  WICK_AUTOCAST(interpolate, x, options);
  check_mode(x, options);
  std::vector<Resize> resizes = resizes_of(x, options);
  if (resizes.empty()) return clone(x);
  if (options.mode == Area) return averaged(x, resizes);
  const bool bytes = x.dtype() == DType::UInt8;
  // Dimensions that shrink go first, so that no intermediate is larger than both the input and the
  // result. Bytes are rounded in each pass, so they keep PyTorch's order.
  if (!bytes) std::ranges::stable_partition(resizes, [](const Resize& r) { return r.to < r.from; });

  Tensor y = x;
  for (const Resize& resize : resizes) {
    if (is_nearest(options.mode)) {
      y = select_in_order(y, resize.dim,
                          nearest_positions(resize, options.mode == NearestExact, x.device()));
    } else if (bytes) {
      y = filtered_bytes(y, resize.dim, taps_of(resize, options, {DType::Float64, x.device()}));
    } else {
      y = widened(y);
      y = filtered(y, resize.dim, taps_of(resize, options, {y.dtype(), y.device()}));
    }
  }
  return to(y, x.dtype());
}

}  // namespace wick
