// Bitwise and integer ops
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// Flips each bit of integers or bools.
WICK_OP(bitwise_not, keep) Tensor bitwise_not(const Tensor& x);
WICK_IN_PLACE(bitwise_not_) Tensor bitwise_not_(const Tensor& x);

/// The bitwise AND.
WICK_OP(bitwise_and, keep) Tensor bitwise_and(const Operand& a, const Operand& b);
WICK_IN_PLACE(bitwise_and_) Tensor bitwise_and_(const Tensor& x, const Operand& other);

/// The bitwise OR.
WICK_OP(bitwise_or, keep) Tensor bitwise_or(const Operand& a, const Operand& b);
WICK_IN_PLACE(bitwise_or_) Tensor bitwise_or_(const Tensor& x, const Operand& other);

/// The bitwise XOR.
WICK_OP(bitwise_xor, keep) Tensor bitwise_xor(const Operand& a, const Operand& b);
WICK_IN_PLACE(bitwise_xor_) Tensor bitwise_xor_(const Tensor& x, const Operand& other);

/// Shifts `a` left by `b` bits. A negative `b` gives 0.
WICK_OP(bitwise_left_shift, keep) Tensor bitwise_left_shift(const Operand& a, const Operand& b);
WICK_IN_PLACE(bitwise_left_shift_)
Tensor bitwise_left_shift_(const Tensor& x, const Operand& other);

/// Shifts `a` right by `b` bits. The shift is arithmetic, so it keeps the sign.
WICK_OP(bitwise_right_shift, keep) Tensor bitwise_right_shift(const Operand& a, const Operand& b);
WICK_IN_PLACE(bitwise_right_shift_)
Tensor bitwise_right_shift_(const Tensor& x, const Operand& other);

/// The greatest common divisor.
WICK_OP(gcd, keep) Tensor gcd(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(gcd_) Tensor gcd_(const Tensor& x, const Tensor& other);

/// The least common multiple.
WICK_OP(lcm, keep) Tensor lcm(const Tensor& a, const Tensor& b);
WICK_IN_PLACE(lcm_) Tensor lcm_(const Tensor& x, const Tensor& other);

}  // namespace wick
