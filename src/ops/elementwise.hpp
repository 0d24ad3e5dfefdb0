// An elementwise op is written once, as a function that takes `out`. That tensor is undefined when
// the op allocates its result, and is the destination when the op runs in place.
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

/// Computes in the dtype of the first input.
inline Tensor map(const Tensor& out, Formula formula, Tensors inputs) {
  return map(out, formula, (*inputs.begin())->dtype(), inputs);
}

/// Promotes integers and bools to float32 first.
inline Tensor map_as_float(const Tensor& out, Formula formula, const Tensor& x) {
  return map(out, formula, at_least_float(x.dtype()), {x});
}

inline bool equals(const Scalar& number, double value) {
  return number.real() == value && number.imag() == 0;
}

/// Converts a factor or a divisor to a tensor. As in PyTorch, a number stays float32 next to half
/// floats, so that 1e-8 does not round to 0.
inline Tensor as_factor(const Operand& operand, DType dtype) {
  const bool widens = operand.tensor() == nullptr && is_inexact(dtype);
  return as_tensor(operand, widens ? accumulator_dtype(dtype) : dtype);
}

/// Wraps a number as an input of a formula on `x`. It stays float32 if `x` holds half floats.
inline Tensor setting_for(const Tensor& x, const Scalar& number) {
  return scalar_tensor(number, accumulator_dtype(x.dtype()));
}

/// Where a gradient formula may put its result: in the gradient that its node was given, if nothing
/// else refers to that. Otherwise this is undefined.
inline const Tensor& spare(const Tensor& grad) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within one expression
  return is_private(grad) ? grad : kNoTensor;
}

/// A formula, and the one that gives its gradient in one pass. That takes the result's gradient,
/// and then the same inputs.
struct Differentiable {
  Formula value;
  Formula gradient;
};

/// Applies a formula to `x` and some numbers, and records its gradient. For higher orders and for
/// complex numbers, that is composed from `derivative(x)` instead.
template <class Derivative, class... Numbers>
Tensor map_with_gradient(const Tensor& out, Differentiable formulas, const Tensor& x,
                         Derivative derivative, const Numbers&... numbers) {
  Tensor y = map(out, formulas.value, {x, setting_for(x, numbers)...});
  record(y, {x}, save(x), [=](const Tensor& grad, const Tensor& x) {
    if (!is_recorded({grad, x}) && !is_complex(x.dtype()))
      return map(spare(grad), formulas.gradient, {grad, x, setting_for(x, numbers)...});
    const Tensor factor = derivative(x);
    // A derivative of bools is a mask, which gives 0 even for an infinite gradient.
    return factor.dtype() == DType::Bool ? where(factor, grad, 0) : grad * conj(factor);
  });
  return y;
}

/// a * b * scale in one pass, with its gradient. Both tensors have the same inexact dtype.
Tensor scaled_product(const Tensor& a, const Tensor& b, double scale);

/// Copies the result of a composed op into `x`, which gives that op an in-place form.
Tensor overwrite(const Tensor& x, const Tensor& result);

/// The input for a composed in-place op: `x`, or a copy if backward may need its present values.
Tensor before_overwrite(const Tensor& x, Tensors others = {});

/// Throws unless a result of this shape and dtype can be written to `out`.
void check_destination(const Tensor& out, const Shape& shape, DType dtype);

/// Whether an op's gradient reads its inputs. If so, the in-place form must save a copy of them.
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

/// Like `WICK_UNARY_OP`, for a formula on floats whose derivative is `slope`, an expression in `x`.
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
