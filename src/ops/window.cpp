#include "ops/window.hpp"

#include "ops/slicing.hpp"

#include <algorithm>
#include <array>

namespace wick {

Shape per_axis(const Ints& values, int64_t axes, const char* name, int64_t least) {
  if ((values.size() != 1 && std::ssize(values) != axes) || std::ranges::min(values) < least) {
    static constexpr std::array kCounts{"one number", "one or two numbers", "one or three numbers"};
    fail(ErrorKind::Value, "{} must be {} of at least {}, not {}", name, kCounts.at(axes - 1),
         least, values);
  }
  return values.size() == 1 ? Shape::filled(axes, values[0]) : Shape(values);
}

Windows windows_of(int64_t axes, const Ints& size, const Ints& stride, const Ints& padding,
                   const Ints& dilation) {
  const Shape sizes = per_axis(size, axes, "the kernel size", 1);
  const Shape strides = per_axis(stride, axes, "the stride", 1);
  const Shape paddings = per_axis(padding, axes, "the padding", 0);
  const Shape dilations = per_axis(dilation, axes, "the dilation", 1);
  Windows windows(axes);
  for (int64_t i = 0; i < axes; ++i) windows[i] = {sizes[i], strides[i], paddings[i], dilations[i]};
  return windows;
}

int64_t span_of(const kernel::Window& window) {
  return checked_add(checked_mul(window.size - 1, window.dilation), 1);
}

Shape windowed_shape(const Shape& input, int64_t channels, const Windows& windows, bool ceil_mode) {
  Shape shape{input[0], channels};
  for (const kernel::Window& window : windows) {
    const int64_t size = input[shape.size()];
    const int64_t padded = checked_add(size, checked_mul(window.padding, 2));
    const int64_t room = checked_add(padded - span_of(window), ceil_mode ? window.stride - 1 : 0);
    if (room < 0) {
      fail(ErrorKind::Shape,
           "the window spans {}, but dimension {} of {} is only {} with its padding",
           span_of(window), shape.size(), input, padded);
    }
    // A last window that `ceil_mode` adds must not start in the padding after the image.
    const int64_t steps = room / window.stride;
    shape.push_back(ceil_mode && steps * window.stride >= size + window.padding ? steps
                                                                                : steps + 1);
  }
  return shape;
}

Tensor under_tap(const Tensor& x, const kernel::Window& window, int64_t tap, int64_t count) {
  const int64_t first = tap * window.dilation;
  return sliced(x, 2, Slice(first, first + (count - 1) * window.stride + 1, window.stride));
}

Tensor allocate_images(const Shape& shape, const Tensor& like) {
  return allocate(shape, channels_last_strides(shape), like.dtype(), like.device());
}

Tensor as_batch(const Tensor& x, int64_t axes) {
  const bool fits = x.dim() == axes + 1 || x.dim() == axes + 2;
  if (!fits || std::ranges::count(Sizes(x.shape()).last(axes + 1), 0) > 0) {
    static constexpr std::array kAxes{"L", "H, W", "D, H, W"};
    fail(ErrorKind::Shape, "the input must be [N, C, {}] or [C, {}], where only N may be 0, not {}",
         kAxes.at(axes - 1), kAxes.at(axes - 1), x.shape());
  }
  refuse_bool(x.dtype());
  return x.dim() == axes + 2 ? x : unsqueeze(x, 0);
}

Tensor depth_into_batch(const Tensor& x) {
  return movedim(flatten(movedim(x, 1, -1), 0, 1), -1, 1);
}

Tensor depth_from_batch(const Tensor& x, int64_t batch, int64_t depth) {
  return transpose(unflatten(x, 0, {batch, depth}), 1, 2);
}

}  // namespace wick
