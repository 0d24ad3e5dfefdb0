// Elementwise functions
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct RoundOptions {
  /// The decimal places to keep. A negative count rounds to tens, hundreds and so on.
  std::int64_t decimals = 0;
};

/// The negative of each element.
WICK_OP(neg, keep) Tensor neg(const Tensor& x);
WICK_IN_PLACE(neg_) Tensor neg_(const Tensor& x);

/// The magnitude of each element. Complex numbers become real.
WICK_OP(abs, keep) Tensor abs(const Tensor& x);
WICK_IN_PLACE(abs_) Tensor abs_(const Tensor& x);

/// -1, 0 or 1 for each element. NaN gives 0.
WICK_OP(sign, keep) Tensor sign(const Tensor& x);
WICK_IN_PLACE(sign_) Tensor sign_(const Tensor& x);

/// The square of each element.
WICK_OP(square, gpu_float32) Tensor square(const Tensor& x);
WICK_IN_PLACE(square_) Tensor square_(const Tensor& x);

/// 1 over each element. Integers become floats.
WICK_OP(reciprocal, gpu_float32) Tensor reciprocal(const Tensor& x);
WICK_IN_PLACE(reciprocal_) Tensor reciprocal_(const Tensor& x);

/// The square root of each element. Integers become floats.
WICK_OP(sqrt, keep) Tensor sqrt(const Tensor& x);
WICK_IN_PLACE(sqrt_) Tensor sqrt_(const Tensor& x);

/// 1 over the square root of each element. Integers become floats.
WICK_OP(rsqrt, gpu_float32) Tensor rsqrt(const Tensor& x);
WICK_IN_PLACE(rsqrt_) Tensor rsqrt_(const Tensor& x);

/// Raises e to each element. Integers become floats.
WICK_OP(exp, gpu_float32) Tensor exp(const Tensor& x);
WICK_IN_PLACE(exp_) Tensor exp_(const Tensor& x);

/// `exp(x) - 1`, accurate near 0.
WICK_OP(expm1, gpu_float32) Tensor expm1(const Tensor& x);
WICK_IN_PLACE(expm1_) Tensor expm1_(const Tensor& x);

/// The natural logarithm of each element. Integers become floats.
WICK_OP(log, gpu_float32) Tensor log(const Tensor& x);
WICK_IN_PLACE(log_) Tensor log_(const Tensor& x);

/// `log(1 + x)`, accurate near 0.
WICK_OP(log1p, gpu_float32) Tensor log1p(const Tensor& x);
WICK_IN_PLACE(log1p_) Tensor log1p_(const Tensor& x);

/// `1 / (1 + exp(-x))`.
WICK_OP(sigmoid, keep) Tensor sigmoid(const Tensor& x);
WICK_IN_PLACE(sigmoid_) Tensor sigmoid_(const Tensor& x);

/// The error function of each element.
WICK_OP(erf, keep) Tensor erf(const Tensor& x);
WICK_IN_PLACE(erf_) Tensor erf_(const Tensor& x);

/// Rounds each element down.
WICK_OP(floor, keep) Tensor floor(const Tensor& x);
WICK_IN_PLACE(floor_) Tensor floor_(const Tensor& x);

/// Rounds each element up.
WICK_OP(ceil, keep) Tensor ceil(const Tensor& x);
WICK_IN_PLACE(ceil_) Tensor ceil_(const Tensor& x);

/// Rounds each element to the nearest integer, with ties to even.
WICK_OP(round, keep) Tensor round(const Tensor& x, const RoundOptions& options = {});
WICK_IN_PLACE(round_) Tensor round_(const Tensor& x, const RoundOptions& options = {});

/// Rounds each element toward zero.
WICK_OP(trunc, keep) Tensor trunc(const Tensor& x);
WICK_IN_PLACE(trunc_) Tensor trunc_(const Tensor& x);

}  // namespace wick
