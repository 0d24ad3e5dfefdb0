#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor div_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = at_least_float(result_type({left, right}));
  const Tensor a = as_factor(left, dtype);
  const Tensor b = as_factor(right, dtype);
  Tensor y = map(out, Formula::Div, dtype, {a, b});
  record(y, {a, b}, save(for_gradient_of(b, a), b),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           return Gradients{needs[0] ? grad / conj(b) : Tensor(),
                            needs[1] ? -grad * conj(a / b / b) : Tensor()};
         });
  return y;
}

std::pair<Tensor, Tensor> dividend_and_divisor(const Operand& left, const Operand& right) {
  const DType dtype = result_type({left, right});
  refuse_bool(dtype);
  Tensor b = as_tensor(right, dtype);
  // On a GPU the kernel checks for zeros itself, so that the host need not synchronize.
  if (!is_inexact(dtype) && b.device().is_cpu() && any(b == 0).item<bool>())
    fail(ErrorKind::Value, "integer division by zero");
  return {as_tensor(left, dtype), std::move(b)};
}

/// Applies a formula that divides. A GPU finds an integer division by zero only as it writes, so
/// there an op in place computes its result aside, and keeps `a` if it fails.
Tensor map_division(const Tensor& out, Formula formula, const Tensor& a, const Tensor& b) {
  if (!out.defined() || is_inexact(b.dtype()) || b.device().is_cpu())
    return map(out, formula, {a, b});
  check_destination(out, broadcast_shapes(a.shape(), b.shape()), a.dtype());
  return copy_(out, where(any(b == 0), a, map(kNoTensor, formula, {a, b})));
}

Tensor floor_divide_to(const Tensor& out, const Operand& left, const Operand& right) {
  const auto [a, b] = dividend_and_divisor(left, right);
  Tensor y = map_division(out, Formula::FloorDivide, a, b);
  record_undifferentiable(y, {a, b});
  return y;
}

template <RoundingMode Mode>
Tensor rest_to(const Tensor& out, const Operand& left, const Operand& right) {
  const auto [a, b] = dividend_and_divisor(left, right);
  Tensor y =
      map_division(out, Mode == RoundingMode::Floor ? Formula::Remainder : Formula::Fmod, a, b);
  record(y, {a, b}, save(for_gradient_of(b, a), for_gradient_of(b, b)),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           return Gradients{grad, needs[1] ? -grad * div(a, b, {Mode}) : Tensor()};
         });
  return y;
}

Tensor divide(const Tensor& out, const Operand& left, const Operand& right, RoundingMode mode) {
  if (mode == RoundingMode::None) return div_to(out, left, right);
  if (mode > RoundingMode::Floor) {
    fail(ErrorKind::Value, "{} is not the code of a rounding mode", static_cast<int>(mode));
  }
  const auto [a, b] = dividend_and_divisor(left, right);
  Tensor y = map_division(
      out, mode == RoundingMode::Floor ? Formula::FloorDivide : Formula::TruncDivide, a, b);
  record(y, {a, b},
         [](const Tensor& grad, const Needs& /*needs*/) { return Gradients(2, zeros_like(grad)); });
  return y;
}

}  // namespace

Tensor div(const Operand& a, const Operand& b, const DivOptions& options) {
  const Op op("div");
  return divide(kNoTensor, a, b, options.rounding_mode);
}

Tensor div_(const Tensor& x, const Operand& other, const DivOptions& options) {
  const Op op("div_");
  const auto apply = [&](const Tensor& out, const Tensor& a, const Operand& b) {
    return divide(out, a, b, options.rounding_mode);
  };
  return in_place(Keeps::Inputs, apply, x, other);
}

WICK_BINARY_OP(floor_divide, Operand, Operand, floor_divide_to, Nothing)
WICK_BINARY_OP(remainder, Operand, Operand, rest_to<RoundingMode::Floor>, Inputs)
WICK_BINARY_OP(fmod, Operand, Operand, rest_to<RoundingMode::Trunc>, Inputs)

}  // namespace wick
