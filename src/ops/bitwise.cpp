#include "ops/elementwise.hpp"

namespace wick {
namespace {

/// The logical formulas give the same for bools, and are quicker on them.
template <Formula Kind, Formula ForBools = Kind>
Tensor on_bits(const Tensor& out, const Operand& a, const Operand& b) {
  const DType dtype = result_type({a, b});
  return map(out, dtype == DType::Bool ? ForBools : Kind,
             {as_tensor(a, dtype), as_tensor(b, dtype)});
}

template <Formula Kind>
Tensor on_integers(const Tensor& out, const Operand& a, const Operand& b) {
  refuse_bool(result_type({a, b}));
  return on_bits<Kind>(out, a, b);
}

}  // namespace

WICK_UNARY_OP(bitwise_not, Nothing) {
  return on_bits<Formula::BitXor, Formula::Xor>(out, x, scalar_tensor(-1, x.dtype()));
}

WICK_BINARY_OP(bitwise_and, Operand, Operand, (on_bits<Formula::BitAnd, Formula::And>), Nothing)
WICK_BINARY_OP(bitwise_or, Operand, Operand, (on_bits<Formula::BitOr, Formula::Or>), Nothing)
WICK_BINARY_OP(bitwise_xor, Operand, Operand, (on_bits<Formula::BitXor, Formula::Xor>), Nothing)
WICK_BINARY_OP(bitwise_left_shift, Operand, Operand, on_integers<Formula::ShiftLeft>, Nothing)
WICK_BINARY_OP(bitwise_right_shift, Operand, Operand, on_integers<Formula::ShiftRight>, Nothing)
WICK_BINARY_OP(gcd, Tensor, Tensor, on_integers<Formula::Gcd>, Nothing)

Tensor lcm(const Tensor& a, const Tensor& b) {
  const Op op("lcm");
  const Tensor divisor = gcd(a, b);
  const DType dtype = divisor.dtype();
  const Tensor part = div(to(a, dtype), where(divisor == 0, 1, divisor), {RoundingMode::Trunc});
  // As in PyTorch, a product that overflows wraps in at least 32 bits before `abs` is taken.
  return to(abs(to(part, promote_types(dtype, DType::Int32)) * to(b, dtype)), dtype);
}

Tensor lcm_(const Tensor& x, const Tensor& other) {
  const Op op("lcm_");
  return overwrite(x, lcm(x, other));
}

}  // namespace wick
