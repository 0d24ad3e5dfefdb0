#include <cmath>
#include <limits>

#include "ops/elementwise.hpp"

namespace wick {
namespace {

double largest_in(DType dtype) {
  if (dtype == DType::Float64) return std::numeric_limits<double>::max();
  const int exponent = dtype == DType::Float16 ? 15 : 127;
  return std::ldexp(2 - std::ldexp(1.0, 1 - significand_bits(dtype)), exponent);
}

Tensor copysign_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = at_least_float(result_type({left, right}));
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Formula::CopySign, {a, b});
  record(y, {a, b}, save(a, y),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& y) {
           return Gradients{grad * sign(a) * sign(y), needs[1] ? zeros_like(grad) : Tensor()};
         });
  return y;
}

Tensor nextafter_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = result_type({left, right});
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Formula::NextAfter, {a, b, setting_for(a, significand_bits(dtype))});
  record(y, {a, b}, save(a, b),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           return Gradients{where(a != b, grad, 0), needs[1] ? zeros_like(grad) : Tensor()};
         });
  return y;
}

Tensor heaviside_to(const Tensor& out, const Tensor& x, const Operand& values) {
  const Tensor& at_zero = tensor_in(values);
  check_dtype(at_zero, x.dtype(), "the value at 0, like the input,");
  Tensor y = map(out, Formula::Heaviside, {x, at_zero});
  record_undifferentiable(y, {x, at_zero});
  return y;
}

/// The dtype in which `float_power` computes.
DType widest_for(const Operand& a, const Operand& b) {
  return is_complex(result_type({a, b})) ? DType::Complex128 : DType::Float64;
}

}  // namespace

WICK_UNARY_OP(frac, Nothing) {
  Tensor y = map(out, Formula::Frac, {x});
  record_identity(y, x);
  return y;
}

Tensor signbit(const Tensor& x) {
  const Op op("signbit");
  return map(kNoTensor, Formula::SignBit, at_least_float(x.dtype()), DType::Bool, {x});
}

Tensor isposinf(const Tensor& x) {
  const Op op("isposinf");
  return x >= HUGE_VAL;
}

Tensor isneginf(const Tensor& x) {
  const Op op("isneginf");
  return x <= -HUGE_VAL;
}

Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options) {
  const Op op("nan_to_num");
  const DType dtype = x.dtype();
  if (is_complex(dtype)) return view_as_complex(contiguous(nan_to_num(view_as_real(x), options)));
  if (!is_floating_point(dtype)) return clone(x);
  const auto number = [&](double value) { return scalar_tensor(value, dtype); };
  Tensor y = map(kNoTensor, Formula::NanToNum,
                 {x, number(options.nan), number(options.posinf.value_or(largest_in(dtype))),
                  number(options.neginf.value_or(-largest_in(dtype)))});
  record(y, {x}, save(x),
         [](const Tensor& grad, const Tensor& x) { return where(isfinite(x), grad, 0); });
  return y;
}

Tensor nan_to_num_(const Tensor& x, const NanToNumOptions& options) {
  const Op op("nan_to_num_");
  return overwrite(x, nan_to_num(before_overwrite(x), options));
}

MantissaExponent frexp(const Tensor& x) {
  const Op op("frexp");
  check_floating(x, "the input");
  const Tensor mantissa = map(kNoTensor, Formula::Mantissa, {x});
  const Tensor exponent = map(kNoTensor, Formula::Exponent, x.dtype(), DType::Int32, {x});
  record(mantissa, {x}, save(exponent),
         [](const Tensor& grad, const Tensor& exponent) { return ldexp(grad, -exponent); });
  return {mantissa, exponent};
}

Tensor ldexp(const Tensor& a, const Tensor& b) {
  const Op op("ldexp");
  const DType dtype = at_least_float(result_type({a, b}));
  if (is_inexact(b.dtype()) || is_complex(dtype)) {
    const DType wide = accumulator_dtype(dtype);
    return to(to(a, wide) * exp2(to(b, wide)), dtype);
  }
  // A whole exponent is applied exactly, even where its power of 2 would overflow.
  Tensor y = map(kNoTensor, Formula::Ldexp, dtype, {a, b});
  record(y, {a}, save(b), [](const Tensor& grad, const Tensor& b) { return ldexp(grad, b); });
  return y;
}

Tensor ldexp_(const Tensor& x, const Tensor& other) {
  const Op op("ldexp_");
  return overwrite(x, ldexp(before_overwrite(x, {other}), other));
}

Tensor float_power(const Operand& a, const Operand& b) {
  const Op op("float_power");
  const DType dtype = widest_for(a, b);
  // An exponent that is a number stays one, for the fast paths of `pow`.
  if (b.tensor() == nullptr) return pow(as_tensor(a, dtype), b);
  return pow(as_tensor(a, dtype), as_tensor(b, dtype));
}

Tensor float_power_(const Tensor& x, const Operand& other) {
  const Op op("float_power_");
  check_dtype(x, widest_for(x, other), "the tensor, like the result,");
  return other.tensor() != nullptr ? pow_(x, to(*other.tensor(), x.dtype())) : pow_(x, other);
}

WICK_BINARY_OP(copysign, Operand, Operand, copysign_to, Inputs)
WICK_BINARY_OP(nextafter, Tensor, Tensor, nextafter_to, Inputs)
WICK_BINARY_OP(heaviside, Tensor, Tensor, heaviside_to, Nothing)

}  // namespace wick
