#pragma once

#include <wick/ops/arithmetic.hpp>
#include <wick/ops/bitwise.hpp>
#include <wick/ops/comparison.hpp>
#include <wick/ops/unary.hpp>

#include <concepts>

namespace wick {

namespace detail {

template <class T>
concept TensorOrNumber = std::same_as<T, Tensor> || std::convertible_to<T, Scalar>;

// One operand must be a tensor, or else `Float16(1) + 2` would create a tensor.
template <class A, class B>
concept Operands =
    TensorOrNumber<A> && TensorOrNumber<B> && (std::same_as<A, Tensor> || std::same_as<B, Tensor>);

}  // namespace detail

#define WICK_OPERATOR(symbol, op)                                \
  template <class A, class B>                                    \
    requires detail::Operands<A, B>                              \
  [[nodiscard]] Tensor operator symbol(const A& a, const B& b) { \
    return op(a, b);                                             \
  }

WICK_OPERATOR(+, add)
WICK_OPERATOR(-, sub)
WICK_OPERATOR(*, mul)
WICK_OPERATOR(/, div)
WICK_OPERATOR(%, remainder)
WICK_OPERATOR(&, bitwise_and)
WICK_OPERATOR(|, bitwise_or)
WICK_OPERATOR(^, bitwise_xor)
WICK_OPERATOR(==, eq)
WICK_OPERATOR(!=, ne)
WICK_OPERATOR(<, lt)
WICK_OPERATOR(<=, le)
WICK_OPERATOR(>, gt)
WICK_OPERATOR(>=, ge)

#undef WICK_OPERATOR

[[nodiscard]] inline Tensor operator-(const Tensor& x) { return neg(x); }
[[nodiscard]] inline Tensor operator~(const Tensor& x) { return bitwise_not(x); }

inline Tensor operator+=(const Tensor& x, const Operand& other) { return add_(x, other); }
inline Tensor operator-=(const Tensor& x, const Operand& other) { return sub_(x, other); }
inline Tensor operator*=(const Tensor& x, const Operand& other) { return mul_(x, other); }
inline Tensor operator/=(const Tensor& x, const Operand& other) { return div_(x, other); }
inline Tensor operator%=(const Tensor& x, const Operand& other) { return remainder_(x, other); }
inline Tensor operator&=(const Tensor& x, const Operand& other) { return bitwise_and_(x, other); }
inline Tensor operator|=(const Tensor& x, const Operand& other) { return bitwise_or_(x, other); }
inline Tensor operator^=(const Tensor& x, const Operand& other) { return bitwise_xor_(x, other); }

}  // namespace wick
