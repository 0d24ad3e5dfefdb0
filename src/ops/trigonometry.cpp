#include <numbers>

#include "ops/activation.hpp"
#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor sinc_slope(const Tensor& x) {
  // At 0 the derivative is replaced by its tangent line, which also gives the second derivative.
  constexpr double kCurvature = -std::numbers::pi * std::numbers::pi / 3;
  const Tensor centre = x == 0;
  return where(centre, kCurvature * x, (cos(std::numbers::pi * x) - sinc(x)) / where(centre, 1, x));
}

Tensor convert_angles(const Tensor& out, const Tensor& x, double factor) {
  if (is_complex(x.dtype())) fail(ErrorKind::DType, "an angle cannot be {}", x.dtype());
  const DType dtype = at_least_float(x.dtype());
  Tensor y = map(out, Formula::Mul, dtype, {x, as_factor(factor, dtype)});
  record(y, {x}, [factor](const Tensor& grad) { return grad * factor; });
  return y;
}

Tensor atan2_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = at_least_float(result_type({left, right}));
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Formula::Atan2, {a, b});
  record(y, {a, b}, save(a, b),
         [](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b) {
           const Tensor squares = square(a) + square(b);
           const Tensor share = grad / where(squares == 0, 1, squares);
           return Gradients{share * b, -share * a};
         });
  return y;
}

Tensor hypot_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = result_type({left, right});
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Formula::Hypot, {a, b});
  record(y, {a, b}, save(a, b, y),
         [](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b,
            const Tensor& y) { return Gradients{grad * (a / y), grad * (b / y)}; });
  return y;
}

}  // namespace

WICK_UNARY_OP(sin, Inputs) {
  return map_with_gradient(out, {Formula::Sin, Formula::SinGrad}, to(x, at_least_float(x.dtype())),
                           [](const Tensor& x) { return cos(x); });
}

WICK_UNARY_OP(cos, Inputs) {
  return map_with_gradient(out, {Formula::Cos, Formula::CosGrad}, to(x, at_least_float(x.dtype())),
                           [](const Tensor& x) { return -sin(x); });
}

WICK_SMOOTH_OP(tan, Tan, 1 + square(tan(x)))
WICK_SMOOTH_OP(sinh, Sinh, cosh(x))
WICK_SMOOTH_OP(cosh, Cosh, sinh(x))
WICK_SMOOTH_OP(asin, Asin, rsqrt(1 - square(x)))
WICK_SMOOTH_OP(acos, Acos, -rsqrt(1 - square(x)))
WICK_SMOOTH_OP(atan, Atan, reciprocal(1 + square(x)))
WICK_SMOOTH_OP(asinh, Asinh, rsqrt(square(x) + 1))
// A single square root of x^2 - 1 would take the wrong branch for a complex x with a negative real
// part.
WICK_SMOOTH_OP(acosh, Acosh,
               is_complex(x.dtype()) ? rsqrt(x + 1) * rsqrt(x - 1) : rsqrt(square(x) - 1))
WICK_SMOOTH_OP(atanh, Atanh, reciprocal(1 - square(x)))
WICK_SMOOTH_OP(sinc, Sinc, sinc_slope(x))

WICK_UNARY_OP(tanh, Nothing) { return activate(out, x, Activation::Tanh); }

WICK_UNARY_OP(deg2rad, Nothing) { return convert_angles(out, x, std::numbers::pi / 180); }
WICK_UNARY_OP(rad2deg, Nothing) { return convert_angles(out, x, 180 / std::numbers::pi); }

WICK_BINARY_OP(atan2, Tensor, Tensor, atan2_to, Inputs)
WICK_BINARY_OP(hypot, Tensor, Tensor, hypot_to, Inputs)

}  // namespace wick
