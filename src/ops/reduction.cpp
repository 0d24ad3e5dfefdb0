#include "ops/reduction.hpp"

#include <algorithm>
#include <limits>

#include "ops/elementwise.hpp"
#include "ops/positions.hpp"
#include "ops/unsigned.hpp"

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

/// Takes the innermost dimension out of `left`, with those that continue it in memory in every
/// layout, and coalesces them into one, which it returns.
int64_t coalesce_next(Shape& left, std::span<Layout> layouts) {
  const Shape& shape = layouts[0].shape;
  int64_t axis = -1;
  for (const int64_t dim : dims_by_stride(layouts[0].strides)) {
    const int64_t* found = std::ranges::find(left, dim);
    if (found == left.end()) continue;
    const auto continues = [&](const Layout& layout) {
      return layout.strides[dim] == layout.strides[axis] * shape[axis];
    };
    if (axis < 0 || shape[axis] == 1) {
      axis = dim;
    } else if (shape[dim] == 1 || std::ranges::all_of(layouts, continues)) {
      for (Layout& layout : layouts) layout.shape[axis] *= std::exchange(layout.shape[dim], 1);
    } else {
      continue;
    }
    left.erase(found);
  }
  return axis;
}

/// The kernel reduces one axis, so this takes a round for each that cannot be coalesced. With
/// `terms`, whose `x` is this one, the first round applies their formula.
Tensor reduce(Kind kind, const Tensor& x, const Axes& axes, DType dtype, int64_t divisor = 1,
              const Summands* terms = nullptr) {
  if (x.dim() == 0) {
    const Tensor row = alias(x, {{1}, {1}, x.storage_offset()});
    return alias(reduce(kind, row, Axes(row, {}), dtype), {});
  }
  Tensor current = x;
  for (Shape left = axes.dims; !left.empty(); terms = nullptr) {
    const bool has_second = terms != nullptr && terms->second.defined();
    std::array<Layout, 2> layouts{impl(current).layout};
    if (has_second) layouts[1] = impl(expand(detach(terms->second), x.shape())).layout;
    const int64_t axis = coalesce_next(left, std::span(layouts).first(has_second ? 2 : 1));
    const Tensor merged = alias(current, std::move(layouts[0]));
    const bool accumulates = !left.empty() && (kind == Kind::Sum || kind == Kind::Product);
    current = allocate_reduced(merged, axis, accumulates ? accumulator_dtype(dtype) : dtype);
    const kernel::Reduce kernel{kind, axis, left.empty() ? divisor : 1,
                                terms != nullptr ? std::optional(terms->formula) : std::nullopt};
    if (!has_second) {
      launch(kernel, {current}, {merged});
    } else if (const Tensor second = alias(terms->second, std::move(layouts[1]));
               terms->number.defined()) {
      launch(kernel, {current}, {merged, second, terms->number});
    } else {
      launch(kernel, {current}, {merged, second});
    }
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
  if (x.dtype() == DType::UInt64)
    return from_order_keys(extreme(kind, order_keys(x), dim, keepdim), x.dtype());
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
  if (x.dtype() == DType::UInt64) {
    const auto [keys, indices] = extreme_along(kind, order_keys(x), dim, keepdim, true);
    return {from_order_keys(keys, x.dtype()), indices};
  }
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

/// The sum of e^(x - shift), where `shift` has a constant for each sum.
Tensor sum_of_exponentials(const Tensor& x, const Tensor& shift, const Ints& dim, bool keepdim) {
  if (is_complex(x.dtype())) return sum(exp(x - shift), dim, keepdim);
  Tensor total = sum_of_terms({Formula::ShiftedExp, x, shift}, dim, keepdim);
  record(total, {x}, save(x, shift), [](const Tensor& grad, const Tensor& x, const Tensor& shift) {
    const Tensor terms =
        is_recorded({x}) ? exp(x - shift) : stored_terms({Formula::ShiftedExp, x, shift});
    return terms * reshape(grad, shift.shape());
  });
  return total;
}

/// The variance by a corrected two-pass algorithm, in the real accumulator dtype.
Tensor variance(const Tensor& x, const Ints& dim, bool keepdim, double correction) {
  check_floating_or_complex(x);
  if (is_complex(x.dtype()))
    return variance(real(x), dim, keepdim, correction) +
           variance(imag(x), dim, keepdim, correction);
  const Axes axes(x, dim);
  const Tensor wide = widened(x);
  // The second centring removes the rounding error of the first mean.
  const Tensor rough = wide - mean(detach(wide), dim, true);
  const Tensor squares =
      sum_of_terms({Formula::SquaredError, rough, mean(detach(rough), dim, true)}, dim, keepdim);
  record(squares, {rough}, save(rough), [axes](const Tensor& grad, const Tensor& rough) {
    return scaled_product(reshape(grad, axes.kept), rough - mean(rough, axes.dims, true), 2);
  });
  return squares / std::max(static_cast<double>(axes.count) - correction, 0.0);
}

/// Whether the device of `x` can add up a formula's results without storing them.
bool sums_terms(Formula formula, const Tensor& x) {
  return device_runs(kernel::Reduce{.kind = Kind::Sum, .axis = 0, .term = formula}, x);
}

}  // namespace

Tensor sum_of_terms(const Summands& terms, const Ints& dims, bool keepdim, bool averages) {
  const NoGrad no_grad;
  const auto& [formula, x, second, number] = terms;
  const DType dtype = accumulator_dtype(x.dtype());
  if (x.dim() > 0 && x.numel() > 0 && sums_terms(formula, x)) {
    const Axes axes(x, dims);
    return axes.finish(reduce(Kind::Sum, x, axes, dtype, averages ? axes.count : 1, &terms),
                       keepdim);
  }
  return sum_or_mean(stored_terms(terms), dims, keepdim, dtype, averages);
}

Tensor stored_terms(const Summands& terms) {
  const auto& [formula, x, second, number] = terms;
  const DType dtype = accumulator_dtype(x.dtype());
  if (!second.defined()) return map(kNoTensor, formula, dtype, {x});
  return number.defined() ? map(kNoTensor, formula, dtype, {x, second, number})
                          : map(kNoTensor, formula, dtype, {x, second});
}

Tensor sum_of_products(const Tensor& a, const Tensor& b, const Ints& dims, bool keepdim) {
  // The first operand's strides order the loops, so it should not be a broadcast one.
  const bool swaps = !is_dense(a);
  Tensor y = sum_of_terms({Formula::Mul, swaps ? b : a, swaps ? a : b}, dims, keepdim);
  record(y, {a, b}, save(for_gradient_of(b, a), for_gradient_of(a, b)),
         [kept = Axes(a, dims).kept](const Tensor& grad, const Needs& needs, const Tensor& a,
                                     const Tensor& b) {
           const Tensor spread = reshape(grad, kept);
           return Gradients{needs[0] ? spread * b : Tensor(), needs[1] ? spread * a : Tensor()};
         });
  return y;
}

Tensor product_summed_to(const Shape& shape, const Tensor& grad, const Tensor& factor) {
  if (shape.numel() >= grad.numel() || !is_floating_point(grad.dtype()) ||
      factor.dtype() != grad.dtype() || factor.device() != grad.device() ||
      !sums_terms(Formula::Mul, grad)) {
    return grad * factor;
  }
  const int64_t added = grad.dim() - std::ssize(shape);
  Shape dims;
  for (int64_t dim = 0; dim < grad.dim(); ++dim) {
    if (dim < added || shape[dim - added] != grad.size(dim)) dims.push_back(dim);
  }
  return reshape(sum_of_products(grad, expand_as(factor, grad), dims), shape);
}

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
  if (!is_recorded({x}) && x.numel() > 0 && dtype == x.dtype() &&
      device_runs(kernel::Reduce{Kind::Product, 0}, x))
    return axes.finish(reduce(Kind::Product, x, axes, dtype), keepdim);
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
  const Tensor total = sum_of_exponentials(wide, shift, dim, keepdim);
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

Tensor sum_to_size(const Tensor& x, const Shape& shape) {
  const Op op("sum_to_size");
  if (!broadcasts_to(shape, x.shape()))
    fail(ErrorKind::Shape, "{} does not broadcast to the input's {}", shape, x.shape());
  // As in PyTorch, a 0-d result is always a sum, and so widens integers.
  if (shape == x.shape() && !shape.empty()) return x;
  const int64_t added = x.dim() - std::ssize(shape);
  Shape dims;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    if (dim < added || shape[dim - added] != x.size(dim)) dims.push_back(dim);
  }
  return reshape(sum(x, dims), shape);
}

}  // namespace wick
