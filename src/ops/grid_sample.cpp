#include "ops/dimensions.hpp"
#include "ops/resampling_filters.hpp"

namespace wick {
namespace {

/// One filter tap along an axis, for every output point. Both tensors are [N, 1, points].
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

  /// Every coordinate outside the input lands on the border of zeros that it was padded with.
  [[nodiscard]] Tensor offset_of(const Tensor& pixels) const {
    return (to(where(pixels >= 0, clamp_max(pixels, size_), -1), DType::Int64) + 1) * stride_;
  }

  int64_t size_;
  int64_t stride_;
  GridSampleOptions options_;
};

/// Interpolates along the last of `axes`, between values that are interpolated along the others.
Tensor blended(const Tensor& planes, std::span<const std::vector<Tap>> axes, const Tensor& offset) {
  if (axes.empty()) return gather(planes, 2, expand(offset, {-1, planes.size(1), -1}));
  Tensor total;
  for (const Tap& tap : axes.back()) {
    const Tensor at = offset.defined() ? offset + tap.offset : tap.offset;
    const Tensor term = blended(planes, axes.first(axes.size() - 1), at) * tap.weight;
    total = total.defined() ? total + term : term;
  }
  return total;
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
  const Tensor bordered = pad(widened(x), Shape::filled(2 * grid.size(-1), 1));
  std::vector<std::vector<Tap>> axes;
  int64_t stride = 1;
  for (const Tensor& places : unbind(unsqueeze(flatten(widened(grid), 1, -2), 1), -1)) {
    const int64_t dim = -1 - std::ssize(axes);
    axes.push_back(Axis(x.size(dim), stride, options).taps_at(places));
    stride *= bordered.size(dim);
  }
  const Shape shape = spliced(leading(grid, 1), 1, 1, {x.size(1)});
  return to(reshape(blended(flatten(bordered, 2), axes, {}), shape), x.dtype());
}

}  // namespace wick
