#include <algorithm>

#include "ops/dimensions.hpp"
#include "ops/positions.hpp"
#include "ops/window.hpp"

namespace wick {
namespace {

Tensor row_major_copy(const Tensor& x) { return clone(x, {MemoryFormat::Contiguous}); }

Tensor flipped(const Tensor& x, const Shape& dims) {
  kernel::Copy copy;
  for (const int64_t dim : dims) {
    if (x.numel() > 1 && x.size(dim) > 1) copy.flipped |= std::uint64_t{1} << dim;
  }
  if (device_runs(copy, x)) {
    Tensor y = allocate_like(x, x.dtype());
    launch(copy, {y}, {x});
    return y;
  }
  Tensor y = x;
  for (const int64_t dim : dims)
    y = select_in_order(y, dim, arange(x.size(dim) - 1, -1, -1, {.device = x.device()}));
  return detach(y);
}

Tensor rolled(const Tensor& x, int64_t shift, int64_t dim) {
  const int64_t size = x.size(dim);
  const int64_t wrapping = size == 0 ? 0 : (shift % size + size) % size;
  const std::vector<Tensor> parts = split_with_sizes(x, {size - wrapping, wrapping}, dim);
  return cat({parts[1], parts[0]}, dim);
}

void check_pixels(const Tensor& x, int64_t factor) {
  if (x.dim() < 3) fail(ErrorKind::Shape, "the input must be [..., C, H, W], not {}", x.shape());
  if (factor < 1) fail(ErrorKind::Value, "the factor must be positive, not {}", factor);
}

/// Splits the last three dimensions into five, reorders those, and merges them into three.
Tensor regrouped(const Tensor& x, const Shape& parts, const Shape& order, const Shape& merged) {
  const Shape batch = leading(x, 3);
  const Tensor moved = movedim(view(x, with_sizes(batch, parts)), order, {-5, -4, -3, -2, -1});
  return view(row_major_copy(moved), with_sizes(batch, merged));
}

}  // namespace

Tensor flip(const Tensor& x, const Ints& dims) {
  const Op op("flip");
  Tensor y = flipped(detach(x), distinct_dims(dims, x.dim()));
  record(y, {x}, [dims](const Tensor& grad) { return flip(grad, dims); });
  return y;
}

Tensor roll(const Tensor& x, const Ints& shifts, const Ints& dims) {
  const Op op("roll");
  if (shifts.size() != std::max<std::size_t>(dims.size(), 1)) {
    fail(ErrorKind::Value,
         "there must be a shift for each of the dimensions {}, or one if there are none, not {}",
         dims, shifts);
  }
  if (dims.empty()) return view(rolled(flatten(x), shifts[0], 0), x.shape());
  Tensor y = x;
  for (std::size_t i = 0; i < dims.size(); ++i) y = rolled(y, shifts[i], dims[i]);
  return y;
}

Tensor rot90(const Tensor& x, int64_t k, const Ints& dims) {
  const Op op("rot90");
  if (x.dim() < 2) fail(ErrorKind::Shape, "{} has fewer than 2 dimensions", x.shape());
  if (distinct_dims(dims, x.dim()).size() != 2)
    fail(ErrorKind::Value, "a turn needs two dimensions, not {}", dims);
  const int64_t turns = (k % 4 + 4) % 4;
  if (turns % 2 == 0) return turns == 0 ? clone(x) : flip(x, dims);
  return transpose(flip(x, dims[turns == 1 ? 1 : 0]), dims[0], dims[1]);
}

Tensor repeat(const Tensor& x, const Ints& repeats) {
  const Op op("repeat");
  if (std::ssize(repeats) < x.dim() ||
      std::ranges::any_of(repeats, [](int64_t n) { return n < 0; })) {
    fail(ErrorKind::Value, "{} needs a count of at least 0 for each dimension, not {}", x.shape(),
         repeats);
  }
  // A new dimension goes before each one that repeats, and is broadcast to the count.
  Tensor spaced = raised_to_rank(x, std::ssize(repeats));
  Shape expanded = spaced.shape();
  Shape shape = spaced.shape();
  for (int64_t dim = std::ssize(repeats); dim-- > 0;) {
    if (repeats[dim] == 1) continue;
    spaced = unsqueeze(spaced, dim);
    expanded.insert(expanded.begin() + dim, repeats[dim]);
    shape[dim] = checked_mul(shape[dim], repeats[dim]);
  }
  return view(row_major_copy(expand(spaced, expanded)), shape);
}

Tensor tile(const Tensor& x, const Ints& dims) {
  const Op op("tile");
  const int64_t missing = std::max<int64_t>(x.dim() - std::ssize(dims), 0);
  return repeat(x, with_sizes(Shape::filled(missing, 1), dims));
}

Tensor pixel_shuffle(const Tensor& x, int64_t upscale_factor) {
  const Op op("pixel_shuffle");
  const int64_t r = upscale_factor;
  check_pixels(x, r);
  if (x.size(-3) % checked_mul(r, r) != 0)
    fail(ErrorKind::Shape, "the channels of {} must be a multiple of {}, the factor squared",
         x.shape(), r * r);
  const int64_t channels = x.size(-3) / (r * r);
  return regrouped(x, {channels, r, r, x.size(-2), x.size(-1)}, {-5, -2, -4, -1, -3},
                   {channels, checked_mul(x.size(-2), r), checked_mul(x.size(-1), r)});
}

Tensor pixel_unshuffle(const Tensor& x, int64_t downscale_factor) {
  const Op op("pixel_unshuffle");
  const int64_t r = downscale_factor;
  check_pixels(x, r);
  if (x.size(-2) % r != 0 || x.size(-1) % r != 0)
    fail(ErrorKind::Shape, "the height and the width of {} must be multiples of {}", x.shape(), r);
  const int64_t height = x.size(-2) / r;
  const int64_t width = x.size(-1) / r;
  return regrouped(x, {x.size(-3), height, r, width, r}, {-5, -3, -1, -4, -2},
                   {checked_mul(x.size(-3), checked_mul(r, r)), height, width});
}

Tensor im2col(const Tensor& x, const Ints& kernel_size, const Im2colOptions& options) {
  const Op op("im2col");
  if (x.dim() != 3 && x.dim() != 4)
    fail(ErrorKind::Shape, "the input must be [N, C, H, W] or [C, H, W], not {}", x.shape());
  const Shape size = per_axis(kernel_size, 2, "the kernel size", 1);
  const Shape dilation = per_axis(options.dilation, 2, "the dilation", 1);
  const Shape padding = per_axis(options.padding, 2, "the padding", 0);
  const Shape stride = per_axis(options.stride, 2, "the stride", 1);
  Tensor patches =
      padding == Shape{0, 0} ? x : pad(x, {padding[1], padding[1], padding[0], padding[0]});
  for (const int64_t axis : {0, 1}) {
    const int64_t span = checked_add(checked_mul(size[axis] - 1, dilation[axis]), 1);
    patches = unfold(patches, x.dim() - 2 + axis, span, stride[axis]);
    if (dilation[axis] > 1) patches = index(patches, {Ellipsis(), Slice({}, {}, dilation[axis])});
  }
  const Tensor columns = row_major_copy(movedim(patches, {-2, -1}, {-4, -3}));
  return flatten(flatten(columns, -2), -4, -2);
}

Tensor one_hot(const Tensor& x, const OneHotOptions& options) {
  const Op op("one_hot");
  check_dtype(x, DType::Int64, "class numbers");
  int64_t classes = options.num_classes;
  if (classes == -1) {
    if (x.numel() == 0)
      fail(ErrorKind::Value,
           "an empty tensor does not show how many classes there are: set num_classes");
    classes = checked_add(std::max<int64_t>(max(x).item<int64_t>(), 0), 1);
  }
  if (classes < 1) fail(ErrorKind::Value, "num_classes must be positive or -1, not {}", classes);
  const Tensor positions = unsqueeze(x, -1);
  return scatter_add_(zeros_for(with_sizes(x.shape(), {classes}), x), -1, positions,
                      expand_as(ones({}, {x.dtype(), x.device()}), positions));
}

Tensor channel_shuffle(const Tensor& x, int64_t groups) {
  const Op op("channel_shuffle");
  if (x.dim() < 3) fail(ErrorKind::Shape, "the input must be [N, C, ...], not {}", x.shape());
  if (groups < 1) fail(ErrorKind::Value, "there must be at least one group, not {}", groups);
  if (x.size(1) % groups != 0)
    fail(ErrorKind::Shape, "the channels of {} do not divide into {} groups", x.shape(), groups);
  const Tensor channels = view(positions_below(x.size(1), x), {groups, x.size(1) / groups});
  return select_in_order(x, 1, flatten(t(channels)));
}

}  // namespace wick
