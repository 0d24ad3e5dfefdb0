// Signs and special values
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct NanToNumOptions {
  /// What replaces NaN.
  double nan = 0;
  /// What replaces positive infinity. The default is the dtype's largest value.
  std::optional<double> posinf = {};
  /// What replaces negative infinity. The default is the dtype's lowest value.
  std::optional<double> neginf = {};
};

struct MantissaExponent {
  Tensor mantissa;
  Tensor exponent;
};

/// The fractional part, `x - trunc(x)`.
WICK_OP(frac, keep) Tensor frac(const Tensor& x);
WICK_IN_PLACE(frac_) Tensor frac_(const Tensor& x);

/// Whether each element's sign bit is set. It is set for -0.
WICK_OP(signbit, keep) Tensor signbit(const Tensor& x);

/// Whether each element is plus infinity.
WICK_OP(isposinf, keep) Tensor isposinf(const Tensor& x);

/// Whether each element is minus infinity.
WICK_OP(isneginf, keep) Tensor isneginf(const Tensor& x);

/// Replaces NaN and the infinities.
WICK_OP(nan_to_num, keep) Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options = {});
WICK_IN_PLACE(nan_to_num_) Tensor nan_to_num_(const Tensor& x, const NanToNumOptions& options = {});

/// The magnitude of `a` with the sign of `b`.
WICK_OP(copysign, keep) Tensor copysign(const Operand& a, const Operand& b);
WICK_IN_PLACE(copysign_) Tensor copysign_(const Tensor& x, const Operand& other);

/// The next representable value after `a`, in the direction of `b`.
WICK_OP(nextafter, keep) Tensor nextafter(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(nextafter_) Tensor nextafter_(const Tensor& x, const Tensor& other);

/// 0 where `a` is negative, 1 where it is positive, and `b` at 0. It has no gradient.
WICK_OP(heaviside, keep) Tensor heaviside(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(heaviside_) Tensor heaviside_(const Tensor& x, const Tensor& other);

/// Splits each element into a mantissa, whose magnitude is in [0.5, 1), and an int32 power of 2.
WICK_OP(frexp, keep) MantissaExponent frexp(const Tensor& x);

/// `a * pow(2, b)`, which undoes `frexp`.
WICK_OP(ldexp, keep) Tensor ldexp(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(ldexp_) Tensor ldexp_(const Tensor& x, const Tensor& other);

/// `pow` in float64, or in complex128 if an operand is complex.
WICK_OP(float_power, keep) Tensor float_power(const Operand& a, const Operand& b);
WICK_IN_PLACE(float_power_) Tensor float_power_(const Tensor& x, const Operand& other);

}  // namespace wick
