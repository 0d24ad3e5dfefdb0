// The dtype rules, fused sums and gradients that several families of reductions share.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// The dtype of a sum or a product of `x`. Integers and bools give int64 unless an option is set.
inline DType sum_dtype(const Tensor& x, const SumOptions& options) {
  return options.dtype.value_or(is_inexact(x.dtype()) ? x.dtype() : DType::Int64);
}

/// The dtype of a mean of `x`. Throws unless it is floating or complex.
inline DType mean_dtype(const Tensor& x, const SumOptions& options) {
  const DType dtype = options.dtype.value_or(x.dtype());
  if (!is_inexact(dtype))
    fail(ErrorKind::DType, "the mean of {} needs a floating dtype: set the dtype option", dtype);
  return dtype;
}

inline void check_floating_or_complex(const Tensor& x) {
  if (!is_inexact(x.dtype()))
    fail(ErrorKind::DType, "the input must be floating or complex, not {}", x.dtype());
}

/// `x` in the dtype that a norm's options ask for, which must not lose anything.
Tensor cast_for_norm(const Tensor& x, const VectorNormOptions& options);

/// What `sum_of_terms` adds up: a formula of `x`, which is floating, and perhaps of a tensor that
/// broadcasts to it and of a number.
struct Summands {
  Formula formula;
  Tensor x;
  Tensor second = {};
  Tensor number = {};
};

/// The formula's result for each element, in the accumulator dtype. Nothing is recorded.
Tensor stored_terms(const Summands& terms);

/// The sum or the mean of a formula's results over `dims`, in the accumulator dtype. Where the
/// device can, it does not store them. Nothing is recorded.
Tensor sum_of_terms(const Summands& terms, const Ints& dims, bool keepdim, bool averages = false);

/// `sum(a * b, dims)` in the accumulator dtype, for floating tensors of one shape.
Tensor sum_of_products(const Tensor& a, const Tensor& b, const Ints& dims, bool keepdim = false);

/// `grad * factor`, as the gradient of an operand of `shape`. If that operand was broadcast, the
/// product may come already summed to it.
Tensor product_summed_to(const Shape& shape, const Tensor& grad, const Tensor& factor);

/// The gradient of a reduction that selects the value `y` from `x` along `dims`, as a maximum or a
/// median does. The elements that tie for it share `grad` equally, and so do NaNs, which always
/// win. `grad` and `y` must broadcast to `x`.
inline Tensor share_among_ties(const Tensor& grad, const Tensor& x, const Tensor& y,
                               const Ints& dims) {
  const Tensor selected = logical_or(x == y, isnan(x));
  return where(selected, grad / sum(selected, dims, true), 0);
}

}  // namespace wick
