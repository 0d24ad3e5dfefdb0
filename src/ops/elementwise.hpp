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

}  // namespace wick
