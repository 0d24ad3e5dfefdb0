// Special functions
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct LogitOptions {
  /// Clamps the input to [eps, 1 - eps] first.
  std::optional<double> eps = {};
};

/// Raises 2 to each element.
WICK_OP(exp2, keep) Tensor exp2(const Tensor& x);
WICK_IN_PLACE(exp2_) Tensor exp2_(const Tensor& x);

/// The logarithm to base 2.
WICK_OP(log2, gpu_float32) Tensor log2(const Tensor& x);
WICK_IN_PLACE(log2_) Tensor log2_(const Tensor& x);

/// The logarithm to base 10.
WICK_OP(log10, gpu_float32) Tensor log10(const Tensor& x);
WICK_IN_PLACE(log10_) Tensor log10_(const Tensor& x);

/// `1 - erf(x)`, accurate where that is small.
WICK_OP(erfc, keep) Tensor erfc(const Tensor& x);
WICK_IN_PLACE(erfc_) Tensor erfc_(const Tensor& x);

/// The inverse of `erf`.
WICK_OP(erfinv, gpu_float32) Tensor erfinv(const Tensor& x);
WICK_IN_PLACE(erfinv_) Tensor erfinv_(const Tensor& x);

/// The logarithm of the gamma function's magnitude.
WICK_OP(lgamma, keep) Tensor lgamma(const Tensor& x);
WICK_IN_PLACE(lgamma_) Tensor lgamma_(const Tensor& x);

/// The derivative of `lgamma`.
WICK_OP(digamma, keep) Tensor digamma(const Tensor& x);
WICK_IN_PLACE(digamma_) Tensor digamma_(const Tensor& x);

/// The inverse of `sigmoid`.
WICK_OP(logit, keep) Tensor logit(const Tensor& x, const LogitOptions& options = {});
WICK_IN_PLACE(logit_) Tensor logit_(const Tensor& x, const LogitOptions& options = {});

/// `log(exp(a) + exp(b))`, with no overflow in between.
WICK_OP(logaddexp, keep) Tensor logaddexp(const Tensor& a, const Tensor& b);

/// `a * log(b)`, which is 0 where `a` is 0, unless `b` is NaN.
WICK_OP(xlogy, keep) Tensor xlogy(const Operand& a, const Operand& b);
WICK_IN_PLACE(xlogy_) Tensor xlogy_(const Tensor& x, const Operand& other);

}  // namespace wick
