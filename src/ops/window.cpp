#include "ops/window.hpp"

#include <algorithm>

namespace wick {

std::array<int64_t, 2> per_axis(const Ints& values, const char* name, int64_t least) {
  if (values.empty() || values.size() > 2 || std::ranges::min(values) < least) {
    fail(ErrorKind::Value, "{} must be one or two numbers of at least {}, not {}", name, least,
         values);
  }
  return {values[0], values.back()};
}

Windows windows_of(const Ints& size, const Ints& stride, const Ints& padding,
                   const Ints& dilation) {
  const auto sizes = per_axis(size, "the kernel size", 1);
  const auto strides = per_axis(stride, "the stride", 1);
  const auto paddings = per_axis(padding, "the padding", 0);
  const auto dilations = per_axis(dilation, "the dilation", 1);
  return {{{sizes[0], strides[0], paddings[0], dilations[0]},
           {sizes[1], strides[1], paddings[1], dilations[1]}}};
}

Shape windowed_shape(const Tensor& x, int64_t channels, const Windows& windows, bool ceil_mode) {
  Shape shape{x.size(0), channels};
  for (const kernel::Window& window : windows) {
    const int64_t size = x.shape()[shape.size()];
    const int64_t padded = checked_add(size, checked_mul(window.padding, 2));
    const int64_t span = checked_add(checked_mul(window.size - 1, window.dilation), 1);
    const int64_t room = checked_add(padded - span, ceil_mode ? window.stride - 1 : 0);
    if (room < 0) {
      fail(ErrorKind::Shape,
           "the window spans {}, but dimension {} of {} is only {} with its padding", span,
           shape.size(), x.shape(), padded);
    }
    // A window that rounding up adds must still start inside the image.
    const int64_t steps = room / window.stride;
    shape.push_back(ceil_mode && steps * window.stride >= size + window.padding ? steps
                                                                                : steps + 1);
  }
  return shape;
}

Tensor allocate_images(const Shape& shape, const Tensor& like) {
  return allocate(shape, channels_last_strides(shape), like.dtype(), like.device());
}

void check_images(const Tensor& x) {
  if ((x.dim() != 3 && x.dim() != 4) || x.size(-1) == 0 || x.size(-2) == 0 || x.size(-3) == 0) {
    fail(ErrorKind::Shape,
         "the input must be [N, C, H, W] or [C, H, W], where only N may be 0, not {}", x.shape());
  }
  check_floating(x, "the input");
}

}  // namespace wick
