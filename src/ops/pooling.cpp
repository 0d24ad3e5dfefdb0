#include <limits>

#include "ops/window.hpp"

namespace wick {
namespace {

using kernel::Pool;

Pool reversed(Pool pool) {
  pool.backward = !pool.backward;
  return pool;
}

/// Averaging is linear, and each direction is the other's gradient.
Tensor average(const Tensor& x, const Shape& shape, const Pool& pool) {
  Tensor y = allocate_images(shape, x);
  launch(pool, {y}, {channels_last(x)});
  record(y, {x}, [pool, shape = x.shape()](const Tensor& grad) {
    return average(grad, shape, reversed(pool));
  });
  return y;
}

Tensor max_gradient(const Tensor& grad, const Tensor& positions, const Shape& shape,
                    const Pool& pool) {
  if (is_recorded({grad})) {
    // A window that a dilation leaves empty has the position -1.
    const Tensor planes =
        zeros({shape[0], shape[1], shape[2] * shape[3]}, {grad.dtype(), grad.device()});
    const Tensor terms = flatten(where(positions >= 0, grad, 0), 2);
    return view(scatter_add_(planes, 2, flatten(clamp_min(positions, 0), 2), terms), shape);
  }
  Tensor dx = allocate_images(shape, grad);
  launch(reversed(pool), {dx}, {channels_last(grad), positions});
  return dx;
}

Tensor maximum_of(const Tensor& x, const Shape& shape, const Pool& pool) {
  Tensor y = allocate_images(shape, x);
  Tensor positions;
  if (is_recorded({x})) {
    const bool wide = x.dtype() == DType::Float64;
    if (!wide && x.size(2) * x.size(3) > std::numeric_limits<std::int32_t>::max()) {
      return to(maximum_of(to(x, DType::Float64), shape, pool), x.dtype());
    }
    positions = allocate_like(y, wide ? DType::Int64 : DType::Int32);
  }
  launch(pool, {y, positions}, {channels_last(x)});
  record(y, {x}, save(positions),
         [pool, shape = x.shape()](const Tensor& grad, const Tensor& winners) {
           return max_gradient(grad, winners, shape, pool);
         });
  return y;
}

Windows pooling_windows(const Ints& size, const Ints& stride, const Ints& padding,
                        const Ints& dilation) {
  const Windows windows = windows_of(size, stride.empty() ? size : stride, padding, dilation);
  for (const kernel::Window& window : windows) {
    if (window.padding > window.size / 2) {
      fail(ErrorKind::Value, "the padding {} is more than half of the kernel size {}", padding,
           size);
    }
  }
  return windows;
}

/// Applies `pool` to a batch, with the rank and the stride order of `x`.
template <class Function>
Tensor on_images(const Tensor& x, const Function& pool) {
  check_images(x);
  return ordered_like(x.dim() == 4 ? pool(x) : squeeze(pool(unsqueeze(x, 0)), 0), x);
}

}  // namespace

Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options) {
  const Op op("max_pool2d");
  const Pool pool{Pool::Kind::Max,
                  pooling_windows(kernel_size, options.stride, options.padding, options.dilation)};
  return on_images(x, [&](const Tensor& images) {
    return maximum_of(
        images, windowed_shape(images, images.size(1), pool.windows, options.ceil_mode), pool);
  });
}

Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options) {
  const Op op("avg_pool2d");
  if (options.divisor_override == 0) fail(ErrorKind::Value, "divisor_override cannot be 0");
  const Pool pool{Pool::Kind::Average,
                  pooling_windows(kernel_size, options.stride, options.padding, 1),
                  options.count_include_pad, options.divisor_override.value_or(0)};
  return on_images(x, [&](const Tensor& images) {
    return average(images, windowed_shape(images, images.size(1), pool.windows, options.ceil_mode),
                   pool);
  });
}

Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size) {
  const Op op("adaptive_avg_pool2d");
  const std::array size = per_axis(output_size, "the output size", 1);
  return on_images(x, [&](const Tensor& images) {
    return average(images, {images.size(0), images.size(1), size[0], size[1]},
                   {Pool::Kind::AdaptiveAverage});
  });
}

}  // namespace wick
