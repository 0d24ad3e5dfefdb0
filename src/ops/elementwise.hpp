// An elementwise op is written once, as a function of `out`. That is undefined for the plain form,
// and the destination for the form in place.
#pragma once

#include "autograd/history.hpp"
#include "ops/op.hpp"

namespace wick {

/// Applies a formula in `dtype` to inputs that broadcast. The result has the dtype `result`, unless
/// it goes to `out`. Nothing is recorded.
Tensor map(const Tensor& out, Formula formula, DType dtype, DType result, Tensors inputs);

inline Tensor map(const Tensor& out, Formula formula, DType dtype, Tensors inputs) {
  return map(out, formula, dtype, dtype, inputs);
}

/// In the dtype of the first input.
inline Tensor map(const Tensor& out, Formula formula, Tensors inputs) {
  return map(out, formula, (*inputs.begin())->dtype(), inputs);
}

/// Integers become floats.
inline Tensor map_as_float(const Tensor& out, Formula formula, const Tensor& x) {
  return map(out, formula, at_least_float(x.dtype()), {x});
}

inline bool equals(const Scalar& number, double value) {
  return number.real() == value && number.imag() == 0;
}

/// A factor keeps its precision beside a half float, as in PyTorch: 1e-8 is not 0 there.
inline Tensor as_factor(const Operand& operand, DType dtype) {
  const bool widens = operand.tensor() == nullptr && is_inexact(dtype);
  return as_tensor(operand, widens ? accumulator_dtype(dtype) : dtype);
}

/// A number as an input of a formula on `x`. It keeps its precision beside a half float.
inline Tensor setting_for(const Tensor& x, const Scalar& number) {
  return scalar_tensor(number, accumulator_dtype(x.dtype()));
}

/// Applies a formula to x, the first input, and records the derivative that `slope(x)` gives.
template <class Derivative>
Tensor map_with_derivative(const Tensor& out, Formula formula, Tensors inputs,
                           Derivative derivative) {
  const Tensor& x = *inputs.begin();
  Tensor y = map(out, formula, inputs);
  record(y, {x}, save(x), [derivative](const Tensor& grad, const Tensor& x) {
    const Tensor factor = derivative(x);
    // A mask stops even an infinite gradient.
    return factor.dtype() == DType::Bool ? where(factor, grad, 0) : grad * factor;
  });
  return y;
}

/// Puts the result of a composed op in `x`, for its form in place.
Tensor overwrite(const Tensor& x, const Tensor& result);

/// What such an op should read: a copy, if a gradient may need the values that it overwrites.
Tensor before_overwrite(const Tensor& x, Tensors others = {});

/// Throws unless a result of this shape and dtype can be written to `out`.
void check_destination(const Tensor& out, const Shape& shape, DType dtype);

/// Whether an op's gradient reads its inputs, so that the form in place must keep a copy of them.
enum class Keeps : bool { Nothing, Inputs };

inline const Tensor& tensor_in(const Operand& operand) {
  return operand.tensor() != nullptr ? *operand.tensor() : kNoTensor;
}

/// Runs `op(out, x, others...)` so that its result lands in `x`.
template <class Function, class... Others>
Tensor in_place(Keeps keeps, const Function& op, const Tensor& x, const Others&... others) {
  if (!autograd::tracks_write(x, {tensor_in(others)...})) {
    op(x, x, others...);
    return x;
  }
  const auto preserved = [&](const Tensor& input) {
    return keeps == Keeps::Inputs && input.defined() && input.is_alias_of(x) ? clone(input) : input;
  };
  [[maybe_unused]] const auto operand = [](const Operand& given, const Tensor& tensor) {
    return tensor.defined() ? Operand(tensor) : given;
  };
  autograd::rewrite_history(
      x, op(alias(x), preserved(x), operand(others, preserved(tensor_in(others)))...));
  return x;
}

/// Defines `name(x)` and `name_(x)`. The body that follows sees `out` and `x`.
#define WICK_UNARY_OP(name, keeps)                       \
  static Tensor name##_to(const Tensor&, const Tensor&); \
  Tensor name(const Tensor& x) {                         \
    const Op op(#name);                                  \
    WICK_AUTOCAST(name, x);                              \
    return name##_to(kNoTensor, x);                      \
  }                                                      \
  Tensor name##_(const Tensor& x) {                      \
    const Op op(#name "_");                              \
    return in_place(Keeps::keeps, name##_to, x);         \
  }                                                      \
  static Tensor name##_to(const Tensor& out, const Tensor& x)

/// The same for a formula on floats, whose derivative is `derivative`, an expression in `x`.
#define WICK_SMOOTH_OP(name, formula, derivative)                                        \
  WICK_UNARY_OP(name, Inputs) {                                                          \
    Tensor y = map_as_float(out, Formula::formula, x);                                   \
    record(y, {x}, save(x),                                                              \
           [](const Tensor& grad, const Tensor& x) { return grad * conj(derivative); }); \
    return y;                                                                            \
  }

/// Defines `name(a, b)` and `name_(x, other)` from `function(out, a, b)`.
#define WICK_BINARY_OP(name, First, Second, function, keeps)    \
  Tensor name(const First& a, const Second& b) {                \
    const Op op(#name);                                         \
    WICK_AUTOCAST(name, a, b);                                  \
    return function(kNoTensor, a, b);                           \
  }                                                             \
  Tensor name##_(const Tensor& x, const Second& other) {        \
    const Op op(#name "_");                                     \
    return in_place(Keeps::keeps, function, x, Operand(other)); \
  }

}  // namespace wick
