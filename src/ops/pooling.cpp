// Max, average and adaptive pooling. The kernel takes floats with two spatial axes, and other ranks
// and integers are composed from it.
#include <limits>

#include "ops/max_pool.hpp"
#include "ops/unsigned.hpp"

namespace wick {
namespace {

using kernel::Pool;

Pool reversed(Pool pool) {
  pool.backward = !pool.backward;
  return pool;
}

/// Average pooling is linear, so its forward and backward passes are each other's gradient.
Tensor average(const Tensor& x, const Shape& shape, const Pool& pool) {
  Tensor y = allocate_images(shape, x);
  launch(pool, {y}, {channels_last(x)});
  record(y, {x}, [pool, shape = x.shape()](const Tensor& grad) {
    return average(grad, shape, reversed(pool));
  });
  return y;
}

ValuesIndices maximum_of(const Tensor& x, const Shape& shape, const Pool& pool, bool with_indices) {
  const Tensor y = allocate_images(shape, x);
  Tensor positions;
  if (with_indices || is_recorded({x})) {
    const bool wide = x.dtype() == DType::Float64;
    if (!wide && x.size(2) * x.size(3) > std::numeric_limits<std::int32_t>::max()) {
      const auto [values, indices] = maximum_of(to(x, DType::Float64), shape, pool, with_indices);
      return {to(values, x.dtype()), indices};
    }
    positions = allocate_like(y, wide ? DType::Int64 : DType::Int32);
  }
  launch(pool, {y, positions}, {channels_last(x)});
  record(y, {x}, save(positions),
         [pool, shape = x.shape()](const Tensor& grad, const Tensor& winners) {
           return max_pool_gradient(grad, winners, shape, pool);
         });
  return {y, with_indices ? to(positions, DType::Int64, {.copy = true}) : Tensor()};
}

/// A pooling of a batch with any number of spatial axes.
struct Pooling {
  Pool pool;
  /// Empty for adaptive pooling, whose windows follow from `shape`.
  Windows windows;
  Shape shape;
  bool with_indices = false;

  /// The 2-d pooling along two of this one's axes. An axis of -1 stands for one that is not pooled.
  [[nodiscard]] Pooling of_axes(int first, int second, const Shape& result) const {
    Pooling part{pool, {}, result, with_indices};
    for (const int axis : {first, second}) {
      if (!windows.empty()) part.windows.push_back(axis < 0 ? kernel::Window() : windows[axis]);
    }
    return part;
  }
};

ValuesIndices pooled(const Tensor& x, const Pooling& how);

/// Pooling is separable, so a 3-d one pools each plane first, and then the depth.
ValuesIndices pooled_volumes(const Tensor& x, const Pooling& how) {
  const Shape& shape = how.shape;
  const int64_t plane = shape[3] * shape[4];
  const auto by_depth = [&](const Tensor& planes) {
    return flatten(depth_from_batch(planes, x.size(0), x.size(2)), 3);
  };
  const ValuesIndices planes =
      pooled(depth_into_batch(widened(x)),
             how.of_axes(1, 2, {x.size(0) * x.size(2), shape[1], shape[3], shape[4]}));
  Pooling deep = how.of_axes(0, -1, {shape[0], shape[1], shape[2], plane});
  if (deep.pool.divisor_override != 0) deep.pool.divisor_override = 1;
  const ValuesIndices whole = pooled(by_depth(planes.values), deep);
  const Tensor values = to(reshape(whole.values, shape), x.dtype());
  if (!how.with_indices) return {values, {}};
  const Tensor winners = clamp_min(flatten(whole.indices, 2), 0);
  const Tensor within = gather(flatten(by_depth(planes.indices), 2), 2, winners);
  return {
      values,
      reshape(add(within, floor_divide(winners, plane), {.alpha = x.size(3) * x.size(4)}), shape)};
}

/// Max-pools integers by their ranks, because float64 cannot hold every int64 exactly.
ValuesIndices integer_maxima(const Tensor& x, Pooling how) {
  const Tensor ranks = searchsorted(sort(flatten(x)).values, x);
  how.with_indices = true;
  const Tensor indices = pooled(to(ranks, DType::Float64), how).indices;
  return {reshape(gather(flatten(x, 2), 2, clamp_min(flatten(indices, 2), 0)), how.shape), indices};
}

/// Average-pools integers. Their high and low 32 bits are summed apart, so that float64 holds each
/// sum exactly.
Tensor integer_means(const Tensor& x, const Pooling& how) {
  Pooling adds = how;
  adds.pool.divisor_override = 1;
  const auto sums = [&](const Tensor& part) {
    return pooled(to(part, DType::Float64), adds).values;
  };
  const Tensor whole = widened(x);
  const Tensor totals =
      bitwise_left_shift(to(sums(bitwise_right_shift(whole, 32)), DType::Int64), 32) +
      to(sums(bitwise_and(whole, 0xFFFFFFFFL)), DType::Int64);
  const Tensor units = ones_like(x, {DType::Float64});
  const Tensor divisors = to(round(sums(units) / pooled(units, how).values), DType::Int64);
  return integer_mean(totals, divisors, x.dtype(), RoundingMode::Trunc);
}

/// Whether a 1-d max pooling is quicker as the maximum of one slice for each tap, which spares the
/// two transpositions to and from the kernel's layout.
bool suits_slices(const Tensor& x, const Pooling& how) {
  if (how.pool.kind != Pool::Kind::Max || how.windows.empty() || how.with_indices ||
      is_recorded({x}))
    return false;
  const kernel::Window& window = how.windows[0];
  return x.stride(2) == 1 && window.size >= 2 && window.size <= 3 && window.padding == 0 &&
         (how.shape[2] - 1) * window.stride + span_of(window) <= x.size(2);
}

Tensor maximum_of_slices(const Tensor& x, const kernel::Window& window, int64_t count) {
  Tensor y = maximum(under_tap(x, window, 0, count), under_tap(x, window, 1, count));
  return window.size == 2 ? y : maximum(y, under_tap(x, window, 2, count));
}

ValuesIndices pooled(const Tensor& x, const Pooling& how) {
  const bool largest = how.pool.kind == Pool::Kind::Max;
  if (category(x.dtype()) != Category::Integer) {
    check_floating(x, "the input");
  } else if (how.with_indices || !device_runs(how.pool, x)) {
    return largest ? integer_maxima(x, how) : ValuesIndices{integer_means(x, how), {}};
  }
  if (x.dim() == 5) return pooled_volumes(x, how);
  if (x.dim() == 3 && suits_slices(x, how))
    return {maximum_of_slices(x, how.windows[0], how.shape[2]), {}};
  if (x.dim() == 3) {
    const auto [values, indices] =
        pooled(unsqueeze(x, 2), how.of_axes(-1, 0, {how.shape[0], how.shape[1], 1, how.shape[2]}));
    return {squeeze(values, 2), how.with_indices ? squeeze(indices, 2) : indices};
  }
  Pool pool = how.pool;
  if (!how.windows.empty()) pool.windows = {how.windows[0], how.windows[1]};
  return largest ? maximum_of(x, how.shape, pool, how.with_indices)
                 : ValuesIndices{average(x, how.shape, pool), {}};
}

/// Gives a result the rank and the stride order of `x`.
ValuesIndices finished(const ValuesIndices& result, const Tensor& x, bool with_indices) {
  return {ordered_like(batched_as(result.values, x), x),
          with_indices ? ordered_like(batched_as(result.indices, x), x) : Tensor()};
}

ValuesIndices sliding_pool(const Tensor& x, int64_t axes, const Pool& pool, const Ints& size,
                           const MaxPoolOptions& options, bool with_indices) {
  const Windows windows = pool_windows(axes, size, options);
  const Tensor batch = as_batch(x, axes);
  const Shape shape = windowed_shape(batch.shape(), batch.size(1), windows, options.ceil_mode);
  return finished(pooled(batch, {pool, windows, shape, with_indices}), x, with_indices);
}

Tensor sliding_average_pool(const Tensor& x, int64_t axes, const Ints& size,
                            const AvgPoolOptions& options) {
  if (options.divisor_override == 0) fail(ErrorKind::Value, "divisor_override cannot be 0");
  const Pool pool{
      Pool::Kind::Average, {}, options.count_include_pad, options.divisor_override.value_or(0)};
  return sliding_pool(x, axes, pool, size, {options.stride, options.padding, 1, options.ceil_mode},
                      false)
      .values;
}

ValuesIndices adaptive_pool(const Tensor& x, int64_t axes, Pool::Kind kind, const Ints& output_size,
                            bool with_indices) {
  const Tensor batch = as_batch(x, axes);
  Shape shape{batch.size(0), batch.size(1)};
  for (const int64_t size : per_axis(output_size, axes, "the output size", -1)) {
    shape.push_back(size < 0 ? batch.shape()[shape.size()] : size);
  }
  if (shape.numel() == 0) {
    // There are no windows, but the result must still depend on `x` for autograd.
    const Tensor none = empty(shape, {DType::Int64, x.device()});
    return finished({take(batch, none), none}, x, with_indices);
  }
  return finished(pooled(batch, {{kind}, {}, shape, with_indices}), x, with_indices);
}

}  // namespace

Windows pool_windows(int64_t axes, const Ints& size, const MaxPoolOptions& options) {
  Windows windows = windows_of(axes, size, options.stride.empty() ? size : options.stride,
                               options.padding, options.dilation);
  for (const kernel::Window& window : windows) {
    if (window.padding > window.size / 2) {
      fail(ErrorKind::Value, "the padding {} is more than half of the kernel size {}",
           options.padding, size);
    }
  }
  return windows;
}

Tensor max_pool_gradient(const Tensor& grad, const Tensor& positions, const Shape& shape,
                         const Pool& pool) {
  if (is_recorded({grad})) {
    // A window that a dilation leaves empty has the position -1.
    const Tensor planes = zeros_for({shape[0], shape[1], shape[2] * shape[3]}, grad);
    const Tensor terms = flatten(where(positions >= 0, grad, 0), 2);
    return view(scatter_add_(planes, 2, flatten(clamp_min(positions, 0), 2), terms), shape);
  }
  Tensor dx = allocate_images(shape, grad);
  launch(reversed(pool), {dx}, {channels_last(grad), positions});
  return dx;
}

#define WICK_POOLS(axes)                                                                 \
  Tensor max_pool##axes##d(const Tensor& x, const Ints& kernel_size,                     \
                           const MaxPoolOptions& options) {                              \
    const Op op("max_pool" #axes "d");                                                   \
    return sliding_pool(x, axes, {Pool::Kind::Max}, kernel_size, options, false).values; \
  }                                                                                      \
  ValuesIndices max_pool##axes##d_with_indices(const Tensor& x, const Ints& kernel_size, \
                                               const MaxPoolOptions& options) {          \
    const Op op("max_pool" #axes "d");                                                   \
    return sliding_pool(x, axes, {Pool::Kind::Max}, kernel_size, options, true);         \
  }                                                                                      \
  Tensor avg_pool##axes##d(const Tensor& x, const Ints& kernel_size,                     \
                           const AvgPoolOptions& options) {                              \
    const Op op("avg_pool" #axes "d");                                                   \
    return sliding_average_pool(x, axes, kernel_size, options);                          \
  }                                                                                      \
  Tensor adaptive_avg_pool##axes##d(const Tensor& x, const Ints& output_size) {          \
    const Op op("adaptive_avg_pool" #axes "d");                                          \
    return adaptive_pool(x, axes, Pool::Kind::Average, output_size, false).values;       \
  }                                                                                      \
  Tensor adaptive_max_pool##axes##d(const Tensor& x, const Ints& output_size) {          \
    const Op op("adaptive_max_pool" #axes "d");                                          \
    return adaptive_pool(x, axes, Pool::Kind::Max, output_size, false).values;           \
  }                                                                                      \
  ValuesIndices adaptive_max_pool##axes##d_with_indices(const Tensor& x,                 \
                                                        const Ints& output_size) {       \
    const Op op("adaptive_max_pool" #axes "d");                                          \
    return adaptive_pool(x, axes, Pool::Kind::Max, output_size, true);                   \
  }

WICK_POOLS(1)
WICK_POOLS(2)
WICK_POOLS(3)

}  // namespace wick
