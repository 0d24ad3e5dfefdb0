// Trigonometry
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The sine of each element, in radians.
WICK_OP(sin, keep) Tensor sin(const Tensor& x);
WICK_IN_PLACE(sin_) Tensor sin_(const Tensor& x);

/// The cosine of each element, in radians.
WICK_OP(cos, keep) Tensor cos(const Tensor& x);
WICK_IN_PLACE(cos_) Tensor cos_(const Tensor& x);

/// The hyperbolic tangent of each element.
WICK_OP(tanh, keep) Tensor tanh(const Tensor& x);
WICK_IN_PLACE(tanh_) Tensor tanh_(const Tensor& x);

/// The tangent of each element, in radians.
WICK_OP(tan, gpu_float32) Tensor tan(const Tensor& x);
WICK_IN_PLACE(tan_) Tensor tan_(const Tensor& x);

/// The hyperbolic sine of each element.
WICK_OP(sinh, gpu_float32) Tensor sinh(const Tensor& x);
WICK_IN_PLACE(sinh_) Tensor sinh_(const Tensor& x);

/// The hyperbolic cosine of each element.
WICK_OP(cosh, gpu_float32) Tensor cosh(const Tensor& x);
WICK_IN_PLACE(cosh_) Tensor cosh_(const Tensor& x);

/// The inverse sine, in radians.
WICK_OP(asin, gpu_float32) Tensor asin(const Tensor& x);
WICK_IN_PLACE(asin_) Tensor asin_(const Tensor& x);

/// The inverse cosine, in radians.
WICK_OP(acos, gpu_float32) Tensor acos(const Tensor& x);
WICK_IN_PLACE(acos_) Tensor acos_(const Tensor& x);

/// The inverse tangent, in radians.
WICK_OP(atan, keep) Tensor atan(const Tensor& x);
WICK_IN_PLACE(atan_) Tensor atan_(const Tensor& x);

/// The inverse hyperbolic sine.
WICK_OP(asinh, keep) Tensor asinh(const Tensor& x);
WICK_IN_PLACE(asinh_) Tensor asinh_(const Tensor& x);

/// The inverse hyperbolic cosine.
WICK_OP(acosh, keep) Tensor acosh(const Tensor& x);
WICK_IN_PLACE(acosh_) Tensor acosh_(const Tensor& x);

/// The inverse hyperbolic tangent.
WICK_OP(atanh, keep) Tensor atanh(const Tensor& x);
WICK_IN_PLACE(atanh_) Tensor atanh_(const Tensor& x);

/// `sin(pi x) / (pi x)`, which is 1 at 0.
WICK_OP(sinc, keep) Tensor sinc(const Tensor& x);
WICK_IN_PLACE(sinc_) Tensor sinc_(const Tensor& x);

/// Converts degrees to radians.
WICK_OP(deg2rad, keep) Tensor deg2rad(const Tensor& x);
WICK_IN_PLACE(deg2rad_) Tensor deg2rad_(const Tensor& x);

/// Converts radians to degrees.
WICK_OP(rad2deg, keep) Tensor rad2deg(const Tensor& x);
WICK_IN_PLACE(rad2deg_) Tensor rad2deg_(const Tensor& x);

/// The arctangent of `a / b` in the correct quadrant, from -pi to pi.
WICK_OP(atan2, keep) Tensor atan2(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(atan2_) Tensor atan2_(const Tensor& x, const Tensor& other);

/// `sqrt(a * a + b * b)`, with no overflow in between.
WICK_OP(hypot, keep) Tensor hypot(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(hypot_) Tensor hypot_(const Tensor& x, const Tensor& other);

}  // namespace wick
