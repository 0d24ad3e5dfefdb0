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

/// `a * log1p(b)`, which is 0 where `a` is 0, unless `b` is NaN.
WICK_OP(xlog1py, keep) Tensor xlog1py(const Operand& a, const Operand& b);

/// `log2(exp2(a) + exp2(b))`, with no overflow in between.
WICK_OP(logaddexp2, keep) Tensor logaddexp2(const Tensor& a, const Tensor& b);

/// `-x * log(x)`, which is 0 at 0 and minus infinity below it.
WICK_OP(entr, keep) Tensor entr(const Tensor& x);

/// `exp(x * x) * erfc(x)`, with no overflow in between.
WICK_OP(erfcx, keep) Tensor erfcx(const Tensor& x);

/// The cumulative distribution function of the standard normal distribution.
WICK_OP(ndtr, keep) Tensor ndtr(const Tensor& x);

/// The logarithm of `ndtr`, accurate far into both tails.
WICK_OP(log_ndtr, keep) Tensor log_ndtr(const Tensor& x);

/// The inverse of `ndtr`.
WICK_OP(ndtri, keep) Tensor ndtri(const Tensor& x);

/// The `n`th derivative of `digamma`.
WICK_OP(polygamma, keep) Tensor polygamma(std::int64_t n, const Tensor& self);
WICK_IN_PLACE(polygamma_) Tensor polygamma_(const Tensor& x, std::int64_t n);

/// The logarithm of the multivariate gamma function in `p` dimensions.
WICK_OP(mvlgamma, keep) Tensor mvlgamma(const Tensor& x, std::int64_t p);
WICK_IN_PLACE(mvlgamma_) Tensor mvlgamma_(const Tensor& x, std::int64_t p);

/// The regularised lower incomplete gamma function, which is the cumulative distribution function
/// at `b` of a gamma distribution with the concentration `a`.
WICK_OP(igamma, keep) Tensor igamma(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(igamma_) Tensor igamma_(const Tensor& x, const Tensor& other);

/// `1 - igamma(a, b)`, accurate where that is small.
WICK_OP(igammac, keep) Tensor igammac(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(igammac_) Tensor igammac_(const Tensor& x, const Tensor& other);

/// The Hurwitz zeta function: the sum of `pow(b + k, -a)` over k from 0.
WICK_OP(zeta, keep) Tensor zeta(const Operand& a, const Operand& b);

/// The modified Bessel function of the first kind, of order 0.
WICK_OP(i0, keep) Tensor i0(const Tensor& x);
WICK_IN_PLACE(i0_) Tensor i0_(const Tensor& x);

/// `exp(-abs(x)) * i0(x)`, with no overflow in between.
WICK_OP(i0e, keep) Tensor i0e(const Tensor& x);

/// The modified Bessel function of the first kind, of order 1.
WICK_OP(i1, keep) Tensor i1(const Tensor& x);

/// `exp(-abs(x)) * i1(x)`, with no overflow in between.
WICK_OP(i1e, keep) Tensor i1e(const Tensor& x);

/// The Bessel function of the first kind, of order 0.
WICK_OP(bessel_j0, keep) Tensor bessel_j0(const Tensor& x);

/// The Bessel function of the first kind, of order 1.
WICK_OP(bessel_j1, keep) Tensor bessel_j1(const Tensor& x);

}  // namespace wick
