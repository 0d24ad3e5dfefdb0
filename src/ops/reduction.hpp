// The dtype rules and the gradient that several families of reductions share.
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

/// The gradient of a reduction that selects the value `y` from `x` along `dims`, as a maximum or a
/// median does. The elements that tie for it share `grad` equally, and so do NaNs, which always
/// win. `grad` and `y` must broadcast to `x`.
inline Tensor share_among_ties(const Tensor& grad, const Tensor& x, const Tensor& y,
                               const Ints& dims) {
  const Tensor selected = logical_or(x == y, isnan(x));
  return where(selected, grad / sum(selected, dims, true), 0);
}

}  // namespace wick
