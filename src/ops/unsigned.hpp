// Kernels compute with uint64 as the int64 of the same bits. That is right for sums, products and
// bitwise ops. These functions do the rest of what is defined for uint64.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// For uint64, the int64 with the sign bit flipped, which is in the same order. Any other tensor
/// stays as it is.
Tensor order_keys(const Tensor& x);
/// The inverse of `order_keys`, for a tensor that had this dtype.
Tensor from_order_keys(const Tensor& keys, DType dtype);

/// Divides the int64 sums of integers of `dtype`, and returns that dtype.
Tensor integer_mean(const Tensor& totals, const Tensor& counts, DType dtype, RoundingMode mode);

/// Composes a formula on uint64 whose result depends on the sign bit. For any other formula, the
/// result is undefined.
Tensor composed_for_uint64(Formula formula, Tensors inputs);

}  // namespace wick
