#include "ops/reduction.hpp"

#include <algorithm>
#include <limits>

#include "ops/positions.hpp"

namespace wick {
namespace {

using Kind = kernel::Reduce::Kind;

/// The dimensions that a reduction removes, and the shapes that follow.
struct Axes {
  Axes(const Tensor& x, const Ints& given)
      : dims(distinct_dims(given, x.dim())), input(x.shape()), kept(input) {
    if (x.dim() == 0) dims = {};
    for (int64_t dim = 0; given.empty() && dim < x.dim(); ++dim) dims.push_back(dim);
    for (const int64_t dim : dims) count *= std::exchange(kept[dim], 1);
  }

  /// Drops the reduced dimensions of a new result, unless they are to be kept.
  [[nodiscard]] Tensor finish(const Tensor& y, bool keepdim) const {
    if (keepdim) return y;
    Layout layout{{}, {}, y.storage_offset()};
    for (int64_t dim = 0; dim < y.dim(); ++dim) {
      if (std::ranges::count(dims, dim) > 0) continue;
      layout.shape.push_back(y.shape()[dim]);
      layout.strides.push_back(y.strides()[dim]);
    }
    return alias(y, std::move(layout));
  }

  Shape dims;
  Shape input;
  /// The result's shape with `keepdim`.
  Shape kept;
  /// The number of input elements that are reduced into each result.
  int64_t count = 1;
};

Tensor allocate_reduced(const Tensor& x, int64_t axis, DType dtype) {
  Shape shape = x.shape();
  shape[axis] = 1;
  return allocate_in_order_of(x, shape, dtype);
}

/// The kernel reduces one axis. So each round takes the innermost dimension that is left, coalesces
/// it with those that continue it in memory, and reduces that.
Tensor reduce(Kind kind, const Tensor& x, const Axes& axes, DType dtype, int64_t divisor = 1) {
  if (x.dim() == 0) {
    const Tensor row = alias(x, {{1}, {1}, x.storage_offset()});
    return alias(reduce(kind, row, Axes(row, {}), dtype), {});
  }
  Tensor current = x;
  for (Shape left = axes.dims; !left.empty();) {
    Layout layout = impl(current).layout;
    int64_t axis = -1;
    for (const int64_t dim : dims_by_stride(layout.strides)) {
      const int64_t* found = std::ranges::find(left, dim);
      if (found == left.end()) continue;
      if (axis < 0 || layout.shape[axis] == 1) {
        axis = dim;
      } else if (layout.shape[dim] == 1 ||
                 layout.strides[dim] == layout.strides[axis] * layout.shape[axis]) {
        layout.shape[axis] *= std::exchange(layout.shape[dim], 1);
      } else {
        continue;
      }
      left.erase(found);
    }
    const Tensor merged = alias(current, std::move(layout));
    current = allocate_reduced(
        merged, axis, left.empty() || kind != Kind::Sum ? dtype : accumulator_dtype(dtype));
    launch(kernel::Reduce{kind, axis, left.empty() ? divisor : 1}, {current}, {merged});
  }
  return current;
}

Tensor sum_or_mean(const Tensor& input, const Ints& dim, bool keepdim, DType dtype, bool averages) {
  // The kernel converts as it reads, so a cast to its accumulator dtype needs no copy.
  const Tensor x = dtype == accumulator_dtype(input.dtype()) ? input : to(input, dtype);
  const Axes axes(x, dim);
  const int64_t divisor = averages ? axes.count : 1;
  const Scalar nothing = averages ? Scalar(std::numeric_limits<double>::quiet_NaN()) : Scalar(0);
  Tensor y = axes.finish(axes.count == 0 ? full(axes.kept, nothing, {dtype, x.device()})
                                         : reduce(Kind::Sum, x, axes, dtype, divisor),
                         keepdim);
  record(y, {x}, [axes, divisor](const Tensor& grad) {
    return expand(reshape(divisor == 1 ? grad : grad / divisor, axes.kept), axes.input);
  });
  return y;
}

void check_not_empty(const Axes& axes) {
  if (axes.count == 0) {
    fail(ErrorKind::Shape, "there is nothing to choose from in dimensions {} of {}", axes.dims,
         axes.input);
  }
}

Tensor extreme(Kind kind, const Tensor& x, const Ints& dim, bool keepdim) {
  const Axes axes(x, dim);
  check_not_empty(axes);
  Tensor y = axes.finish(reduce(kind, x, axes, x.dtype()), keepdim);
  record(y, {x}, save(x, y), [axes](const Tensor& grad, const Tensor& x, const Tensor& y) {
    return share_among_ties(reshape(grad, axes.kept), x, reshape(y, axes.kept), axes.dims);
  });
  return y;
}

ValuesIndices extreme_along(Kind kind, const Tensor& x, int64_t dim, bool keepdim,
                            bool with_values) {
  dim = wrap_dim(dim, x.dim());
  if (x.dim() == 0) return extreme_along(kind, unsqueeze(x, 0), 0, false, with_values);
  const Axes axes(x, dim);
  check_not_empty(axes);
  const Tensor values = with_values ? allocate_reduced(x, dim, x.dtype()) : Tensor();
  const Tensor indices = allocate_reduced(x, dim, DType::Int64);
  launch(kernel::Reduce{kind, dim}, {values, indices}, {x});
  if (!with_values) return {{}, axes.finish(indices, keepdim)};
  const Tensor y = axes.finish(values, keepdim);
  record(y, {x}, save(indices), [axes, dim](const Tensor& grad, const Tensor& winners) {
    return scatter_add_(zeros_for(axes.input, grad), dim, winners, reshape(grad, axes.kept));
  });
  return {y, axes.finish(indices, keepdim)};
}

Tensor position_of(Kind kind, const Tensor& x, std::optional<int64_t> dim, bool keepdim) {
  const NoGrad no_grad;
  refuse_bool(x.dtype());
  if (dim) return extreme_along(kind, x, *dim, keepdim, false).indices;
  const Tensor position = extreme_along(kind, flatten(x), 0, false, false).indices;
  return keepdim ? reshape(position, Shape::filled(x.dim(), 1)) : position;
}

Tensor any_or_all(Kind kind, const Tensor& x, const Ints& dim, bool keepdim) {
  const Axes axes(x, dim);
  const DType dtype = x.dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool;
  if (axes.count == 0)
    return axes.finish(full(axes.kept, kind == Kind::Min, {dtype, x.device()}), keepdim);
  return axes.finish(reduce(kind, to(x, DType::Bool), axes, dtype), keepdim);
}

/// The variance by a corrected two-pass algorithm, in the real accumulator dtype.
Tensor variance(const Tensor& x, const Ints& dim, bool keepdim, double correction) {
  check_floating_or_complex(x);
  const Tensor wide = widened(x);
  // The second centring removes the rounding error of the first mean.
  const Tensor rough = wide - mean(detach(wide), dim, true);
  const Tensor centred = rough - mean(rough, dim, true);
  const Tensor squares = to(centred * conj(centred), real_dtype(wide.dtype()));
  return sum(squares, dim, keepdim) /
         std::max(static_cast<double>(Axes(x, dim).count) - correction, 0.0);
}

}  // namespace

Tensor sum(const Tensor& x, const Ints& dim, Flag keepdim, const SumOptions& options) {
  const Op op("sum");
  WICK_AUTOCAST(sum, x, dim, keepdim, options);
  return sum_or_mean(x, dim, keepdim, sum_dtype(x, options), false);
}

Tensor mean(const Tensor& x, const Ints& dim, Flag keepdim, const SumOptions& options) {
  const Op op("mean");
  return sum_or_mean(x, dim, keepdim, mean_dtype(x, options), true);
}

Tensor prod(const Tensor& x, const Ints& dim, Flag keepdim, const SumOptions& options) {
  const Op op("prod");
  WICK_AUTOCAST(prod, x, dim, keepdim, options);
  const Axes axes(x, dim);
  const DType dtype = sum_dtype(x, options);
  if (axes.count == 0) return to(sum(x, dim, keepdim, {dtype}) + 1, dtype);
  // This is a pairwise product: halves are multiplied until one element is left. Unlike dividing
  // the product by each element, it has the right gradients of every order where elements are zero.
  Tensor y = to(to(x, dtype), accumulator_dtype(dtype), {.copy = axes.count == 1});
  for (const int64_t axis : axes.dims) {
    while (y.size(axis) > 1) {
      const std::vector<Tensor> parts = split(y, y.size(axis) / 2, axis);
      y = parts.size() == 2 ? parts[0] * parts[1] : cat({parts[0] * parts[1], parts[2]}, axis);
    }
  }
  return to(keepdim || axes.dims.empty() ? y : squeeze(y, axes.dims), dtype);
}

Tensor var(const Tensor& x, const Ints& dim, Flag keepdim, const VarianceOptions& options) {
  const Op op("var");
  return to(variance(x, dim, keepdim, options.correction), real_dtype(x.dtype()));
}

Tensor std(const Tensor& x, const Ints& dim, Flag keepdim, const VarianceOptions& options) {
  const Op op("std");
  const Tensor squared = variance(x, dim, keepdim, options.correction);
  // The square root's derivative is infinite at 0, where the gradient is defined to be 0.
  const Tensor constant = squared == 0;
  return to(where(constant, 0, sqrt(where(constant, 1, squared))), real_dtype(x.dtype()));
}

Tensor logsumexp(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("logsumexp");
  WICK_AUTOCAST(logsumexp, x, dim, keepdim);
  const DType dtype = at_least_float(x.dtype());
  const Tensor wide = to(x, accumulator_dtype(dtype));
  if (x.numel() == 0) return to(log(sum(wide, dim, keepdim)), dtype);
  const Tensor largest = amax(to(detach(wide), real_dtype(wide.dtype())), dim, true);
  const Tensor shift = where(isinf(largest), 0, largest);
  const Tensor total = sum(exp(wide - shift), dim, keepdim);
  return to(log(total) + reshape(shift, total.shape()), dtype);
}

Tensor amax(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("amax");
  return extreme(Kind::Max, x, dim, keepdim);
}

Tensor amin(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("amin");
  return extreme(Kind::Min, x, dim, keepdim);
}

Tensor max(const Tensor& x) {
  const Op op("max");
  return amax(x);
}

Tensor min(const Tensor& x) {
  const Op op("min");
  return amin(x);
}

ValuesIndices max(const Tensor& x, int64_t dim, Flag keepdim) {
  const Op op("max");
  return extreme_along(Kind::Max, x, dim, keepdim, true);
}

ValuesIndices min(const Tensor& x, int64_t dim, Flag keepdim) {
  const Op op("min");
  return extreme_along(Kind::Min, x, dim, keepdim, true);
}

Tensor argmax(const Tensor& x, std::optional<int64_t> dim, Flag keepdim) {
  const Op op("argmax");
  return position_of(Kind::Max, x, dim, keepdim);
}

Tensor argmin(const Tensor& x, std::optional<int64_t> dim, Flag keepdim) {
  const Op op("argmin");
  return position_of(Kind::Min, x, dim, keepdim);
}

Tensor any(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("any");
  return any_or_all(Kind::Max, x, dim, keepdim);
}

Tensor all(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("all");
  return any_or_all(Kind::Min, x, dim, keepdim);
}

}  // namespace wick
