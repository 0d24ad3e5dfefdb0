// Comparisons and selection
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct CloseOptions {
  /// The tolerance relative to the second tensor.
  double rtol = 1e-5;
  /// The absolute tolerance.
  double atol = 1e-8;
  /// Counts two NaNs as close.
  bool equal_nan = false;
};

/// True where `a == b`.
WICK_OP(eq, keep) Tensor eq(const Operand& a, const Operand& b);
WICK_IN_PLACE(eq_) Tensor eq_(const Tensor& x, const Operand& other);

/// True where `a != b`.
WICK_OP(ne, keep) Tensor ne(const Operand& a, const Operand& b);
WICK_IN_PLACE(ne_) Tensor ne_(const Tensor& x, const Operand& other);

/// True where `a < b`.
WICK_OP(lt, keep) Tensor lt(const Operand& a, const Operand& b);
WICK_IN_PLACE(lt_) Tensor lt_(const Tensor& x, const Operand& other);

/// True where `a <= b`.
WICK_OP(le, keep) Tensor le(const Operand& a, const Operand& b);
WICK_IN_PLACE(le_) Tensor le_(const Tensor& x, const Operand& other);

/// True where `a > b`.
WICK_OP(gt, keep) Tensor gt(const Operand& a, const Operand& b);
WICK_IN_PLACE(gt_) Tensor gt_(const Tensor& x, const Operand& other);

/// True where `a >= b`.
WICK_OP(ge, keep) Tensor ge(const Operand& a, const Operand& b);
WICK_IN_PLACE(ge_) Tensor ge_(const Tensor& x, const Operand& other);

/// True where both operands are nonzero.
WICK_OP(logical_and, keep) Tensor logical_and(const Operand& a, const Operand& b);
WICK_IN_PLACE(logical_and_) Tensor logical_and_(const Tensor& x, const Operand& other);

/// True where either operand is nonzero.
WICK_OP(logical_or, keep) Tensor logical_or(const Operand& a, const Operand& b);
WICK_IN_PLACE(logical_or_) Tensor logical_or_(const Tensor& x, const Operand& other);

/// True where exactly one operand is nonzero.
WICK_OP(logical_xor, keep) Tensor logical_xor(const Operand& a, const Operand& b);
WICK_IN_PLACE(logical_xor_) Tensor logical_xor_(const Tensor& x, const Operand& other);

/// True where `x` is zero.
WICK_OP(logical_not, keep) Tensor logical_not(const Tensor& x);
WICK_IN_PLACE(logical_not_) Tensor logical_not_(const Tensor& x);

/// True where `x` is NaN.
WICK_OP(isnan, keep) Tensor isnan(const Tensor& x);

/// True where `x` is infinite.
WICK_OP(isinf, keep) Tensor isinf(const Tensor& x);

/// True where `x` is neither infinite nor NaN.
WICK_OP(isfinite, keep) Tensor isfinite(const Tensor& x);

/// True where `|a - b| <= atol + rtol * |b|`, or both are the same infinity. The dtypes must match.
WICK_OP(isclose, keep)
Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {});

/// Whether `isclose` holds everywhere.
WICK_OP(allclose, keep)
bool allclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {});

/// Whether both have the same shape and the same values.
WICK_OP(equal, keep) bool equal(const Tensor& a, const Tensor& b);

/// `self` where the bool tensor `condition` holds, and `other` elsewhere.
WICK_OP(where, keep)
Tensor where(const Tensor& condition, const Operand& self, const Operand& other);

/// `x` with `value` where the bool tensor `mask` holds.
WICK_OP(masked_fill, keep)
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);
WICK_IN_PLACE(masked_fill_)
Tensor masked_fill_(const Tensor& x, const Tensor& mask, const Operand& value);

}  // namespace wick
