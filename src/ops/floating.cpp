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

WICK_BINARY_OP(copysign, Operand, Operand, copysign_to, Inputs)
WICK_BINARY_OP(nextafter, Tensor, Tensor, nextafter_to, Inputs)
WICK_BINARY_OP(heaviside, Tensor, Tensor, heaviside_to, Nothing)

}  // namespace wick
