// Samples an input at given points. Each point's taps and weights are computed in ops, which gives
// the grid its gradient, and a sparse product applies them to all channels at once.
#include <numeric>

#include "ops/dimensions.hpp"
#include "ops/elementwise.hpp"
#include "ops/resampling_filters.hpp"
#include "ops/sparse_product.hpp"

namespace wick {
namespace {

/// The offset of a tap outside the input. It is so far below 0 that adding the other axes' offsets
/// leaves it negative.
constexpr int64_t kOutside = -(int64_t{1} << 61);

/// The taps take some 200 bytes for each point, so unless the backward pass needs them, they are
/// made for this many points at a time.
constexpr int64_t kPointsAtOnce = 32768;

/// One filter tap along an axis, for every output point. Both tensors are [N, points].
struct Tap {
  /// The tap's offset in the flattened input.
  Tensor offset;
  Tensor weight;
};

/// One spatial dimension of the input.
class Axis {
 public:
  Axis(int64_t size, int64_t stride, const GridSampleOptions& options)
      : size_(size), stride_(stride), options_(options) {}

  /// The taps for normalized coordinates, which run from -1 to 1 across the input.
  [[nodiscard]] std::vector<Tap> taps_at(const Tensor& places) const {
    const auto size = static_cast<double>(size_);
    const Tensor pixels = options_.align_corners ? (places + 1) * ((size - 1) / 2)
                                                 : among_centres(places + 1, size / 2);
    // Bicubic applies the padding mode to each tap. The other modes apply it to the point itself.
    if (options_.mode == Interpolation::Bicubic) {
      const Tensor before = floor(detach(pixels));
      std::vector<Tap> taps;
      for (const Tensor& weight : cubic_weights(pixels - before))
        taps.push_back({offset_of(inside(before + (std::ssize(taps) - 1))), weight});
      return taps;
    }
    const Tensor moved = inside(pixels);
    if (options_.mode == Interpolation::Nearest) {
      const Tensor weight = ones_like(moved);
      record_constant(weight, moved);
      return {{offset_of(round(detach(moved))), weight}};
    }
    const Tensor before = floor(detach(moved));
    const Tensor fraction = moved - before;
    return {{offset_of(before), 1 - fraction}, {offset_of(before + 1), fraction}};
  }

 private:
  [[nodiscard]] Tensor inside(const Tensor& pixels) const {
    if (options_.padding_mode == GridPadding::Zeros) return pixels;
    const Tensor moved =
        options_.padding_mode == GridPadding::Reflection && size_ > 1 ? reflected(pixels) : pixels;
    // Unlike `clamp`, this gives no gradient on the border itself, and takes NaN to 0.
    return where(moved > 0, where(moved < size_ - 1, moved, size_ - 1), 0);
  }

  [[nodiscard]] Tensor reflected(const Tensor& pixels) const {
    const double start = options_.align_corners ? 0 : -0.5;
    const int64_t period = 2 * (options_.align_corners ? size_ - 1 : size_);
    const Tensor phase = fmod(abs(pixels - start), period);
    return where(phase <= period / 2, phase, period - phase) + start;
  }

  [[nodiscard]] Tensor offset_of(const Tensor& pixels) const {
    return where(logical_and(pixels >= 0, pixels < size_), to(pixels, DType::Int64) * stride_,
                 kOutside);
  }

  int64_t size_;
  int64_t stride_;
  GridSampleOptions options_;
};

/// The taps over two axes together: one for each pair.
std::vector<Tap> combined(const std::vector<Tap>& inner, const std::vector<Tap>& outer) {
  std::vector<Tap> taps;
  for (const Tap& second : outer) {
    for (const Tap& first : inner)
      taps.push_back({first.offset + second.offset, first.weight * second.weight});
  }
  return taps;
}

/// The weighted sums of the taps, as [N, C, points], from planes of [N, C, pixels].
Tensor sum_of_taps(const Tensor& planes, const std::vector<Tap>& taps) {
  const auto stacked = [&](Tensor Tap::* member) {
    std::vector<Tensor> parts;
    for (const Tap& tap : taps) parts.push_back(tap.*member);
    return contiguous(stack(parts, -1));
  };
  const Tensor offsets = stacked(&Tap::offset);
  const Tensor weights = stacked(&Tap::weight);
  const SparsePattern pattern = pattern_of_taps(where(offsets < 0, kAbsentPosition, offsets));
  if (planes.is_contiguous() || !mT(planes).is_contiguous())
    return squeeze(sparse_product(unsqueeze(planes, 3), pattern, flatten(weights, 1)), 3);
  return mT(squeeze(sparse_product(unsqueeze(mT(planes), 1), pattern, flatten(weights, 1)), 1));
}

/// Filters along each of the four rows and then across them, which rounds as PyTorch does.
Tensor bicubic_sum(const Tensor& planes, const std::vector<Tap>& columns,
                   const std::vector<Tap>& rows) {
  Tensor total;
  for (const Tap& row : rows) {
    std::vector<Tap> taps = columns;
    for (Tap& tap : taps) tap.offset = tap.offset + row.offset;
    const Tensor term = sum_of_taps(planes, taps);
    const Tensor weight = unsqueeze(row.weight, 1);
    total = total.defined() ? addcmul(total, term, weight) : term * weight;
  }
  return total;
}

/// Samples `x` at [N, points, axes], which gives [N, C, points]. If nothing is recorded, that can
/// go straight into `out`.
Tensor sampled(const Tensor& out, const Tensor& x, const Tensor& points,
               const GridSampleOptions& options) {
  std::vector<std::vector<Tap>> axes;
  int64_t stride = 1;
  int64_t dim = x.dim();
  for (const Tensor& places : unbind(contiguous(movedim(points, -1, 0)))) {
    axes.push_back(Axis(x.size(--dim), stride, options).taps_at(places));
    stride *= x.size(dim);
  }
  const Tensor planes = flatten(x, 2);
  const Tensor y =
      options.mode == Interpolation::Bicubic
          ? bicubic_sum(planes, axes[0], axes[1])
          : sum_of_taps(planes, std::accumulate(axes.begin() + 1, axes.end(), axes[0], combined));
  // A point that is not finite has no tap inside, and its weights of NaN must reach its result.
  Tensor zero_or_nan = zeros({}, {x.dtype(), x.device()});
  for (const std::vector<Tap>& taps : axes) zero_or_nan = zero_or_nan * detach(taps[0].weight);
  zero_or_nan = unsqueeze(zero_or_nan, 1);
  return out.defined() ? map(out, Formula::Add, {y, zero_or_nan}) : y + zero_or_nan;
}

void check_grid(const Tensor& x, const Tensor& grid, Interpolation mode) {
  if ((x.dim() != 4 && x.dim() != 5) || Shape(Sizes(x.shape()).subspan(2)).numel() == 0) {
    fail(ErrorKind::Shape,
         "the input must be [N, C, H, W] or [N, C, D, H, W] with pixels in it, not {}", x.shape());
  }
  if (grid.dim() != x.dim() || grid.size(0) != x.size(0) || grid.size(-1) != x.dim() - 2) {
    fail(ErrorKind::Shape, "an input of {} needs a grid of {} dimensions, [{}, ..., {}], not {}",
         x.shape(), x.dim(), x.size(0), x.dim() - 2, grid.shape());
  }
  check_floating(x, "the input");
  check_dtype(grid, x.dtype(), "the grid, like the input,");
  using enum Interpolation;
  if (mode != Bilinear && mode != Nearest && (mode != Bicubic || x.dim() != 4))
    fail(ErrorKind::Value, "the mode must be Bilinear, Nearest or, for images, Bicubic");
}

}  // namespace

Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options) {
  const Op op("grid_sample");
  WICK_AUTOCAST(grid_sample, x, grid, options);
  check_grid(x, grid, options.mode);
  const Tensor images = movedim(x, 1, -1).is_contiguous() ? widened(x) : contiguous(widened(x));
  const Tensor points = flatten(widened(grid), 1, -2);
  Tensor y;
  if (is_recorded({x, grid})) {
    y = sampled(kNoTensor, images, points, options);
  } else {
    y = allocate({x.size(0), x.size(1), points.size(1)}, images.dtype(), x.device());
    const int64_t length = kPointsAtOnce / (x.size(0) + 1) + 1;
    for (int64_t first = 0; first < points.size(1); first += length) {
      const int64_t count = std::min(length, points.size(1) - first);
      sampled(narrow(y, 2, first, count), images, narrow(points, 1, first, count), options);
    }
  }
  return to(reshape(contiguous(y), spliced(leading(grid, 1), 1, 1, {x.size(1)})), x.dtype());
}

}  // namespace wick
