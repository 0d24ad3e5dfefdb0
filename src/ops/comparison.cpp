#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor compare(Formula formula, const Operand& a, const Operand& b) {
  const NoGrad no_grad;
  const DType dtype = result_type({a, b});
  return map(kNoTensor, formula, dtype, DType::Bool, {as_tensor(a, dtype), as_tensor(b, dtype)});
}

Tensor combine(Formula formula, const Operand& a, const Operand& b) {
  return map(kNoTensor, formula, {as_tensor(a, DType::Bool), as_tensor(b, DType::Bool)});
}

Tensor classify(Formula formula, const Tensor& x) {
  return map(kNoTensor, formula, x.dtype(), DType::Bool, {x});
}

Tensor as_choice(const Operand& operand, DType dtype) {
  if (operand.tensor() == nullptr) check_fits(operand.scalar(), dtype);
  return as_tensor(operand, dtype);
}

Tensor choose(const Tensor& out, const Tensor& condition, const Tensor& a, const Tensor& b) {
  check_dtype(condition, DType::Bool, "the mask");
  Tensor y = map(out, Formula::Where, a.dtype(), {condition, a, b});
  record(y, {a, b}, save(condition),
         [](const Tensor& grad, const Needs& needs, const Tensor& mask) {
           return Gradients{needs[0] ? where(mask, grad, 0) : Tensor(),
                            needs[1] ? where(mask, 0, grad) : Tensor()};
         });
  return y;
}

Tensor masked_fill_to(const Tensor& out, const Tensor& x, const Tensor& mask,
                      const Operand& value) {
  if (value.tensor() != nullptr) check_shape(*value.tensor(), {}, "the value");
  if (is_complex(result_type({value})) && !is_complex(x.dtype()) && value.tensor() != nullptr) {
    fail(ErrorKind::DType, "a complex value does not fit in {}", x.dtype());
  }
  return choose(out, mask, as_choice(value, x.dtype()), x);
}

}  // namespace

#define WICK_PREDICATE(name, expression)                  \
  Tensor name(const Operand& a, const Operand& b) {       \
    const Op op(#name);                                   \
    return expression;                                    \
  }                                                       \
  Tensor name##_(const Tensor& x, const Operand& other) { \
    const Op op(#name "_");                               \
    return overwrite(x, name(x, other));                  \
  }

WICK_PREDICATE(eq, compare(Formula::Eq, a, b))
WICK_PREDICATE(ne, compare(Formula::Ne, a, b))
WICK_PREDICATE(lt, compare(Formula::Lt, a, b))
WICK_PREDICATE(le, compare(Formula::Le, a, b))
WICK_PREDICATE(gt, compare(Formula::Lt, b, a))
WICK_PREDICATE(ge, compare(Formula::Le, b, a))
WICK_PREDICATE(logical_and, combine(Formula::And, a, b))
WICK_PREDICATE(logical_or, combine(Formula::Or, a, b))
WICK_PREDICATE(logical_xor, combine(Formula::Xor, a, b))

Tensor logical_not(const Tensor& x) {
  const Op op("logical_not");
  return x.dtype() == DType::Bool ? logical_xor(x, true) : eq(x, false);
}

Tensor logical_not_(const Tensor& x) {
  const Op op("logical_not_");
  return overwrite(x, logical_not(x));
}

Tensor isnan(const Tensor& x) {
  const Op op("isnan");
  return classify(Formula::IsNan, x);
}

Tensor isinf(const Tensor& x) {
  const Op op("isinf");
  return classify(Formula::IsInf, x);
}

Tensor isfinite(const Tensor& x) {
  const Op op("isfinite");
  return classify(Formula::IsFinite, x);
}

Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  const Op op("isclose");
  check_dtype(b, a.dtype(), "the second tensor, like the first,");
  if (!(options.rtol >= 0 && options.atol >= 0)) {
    fail(ErrorKind::Value, "rtol and atol cannot be negative, but are {} and {}", options.rtol,
         options.atol);
  }
  const NoGrad no_grad;
  const DType dtype = is_inexact(a.dtype()) ? accumulator_dtype(a.dtype()) : DType::Float64;
  const Tensor rtol = scalar_tensor(options.rtol, dtype);
  const Tensor close = map(kNoTensor, Formula::IsClose, dtype, DType::Bool,
                           {a, b, rtol, scalar_tensor(options.atol, dtype)});
  return options.equal_nan ? logical_or(close, logical_and(isnan(a), isnan(b))) : close;
}

bool allclose(const Tensor& a, const Tensor& b, const CloseOptions& options) {
  const Op op("allclose");
  return all(isclose(a, b, options)).item<bool>();
}

bool equal(const Tensor& a, const Tensor& b) {
  const Op op("equal");
  return a.shape() == b.shape() && all(a == b).item<bool>();
}

Tensor where(const Tensor& condition, const Operand& self, const Operand& other) {
  const Op op("where");
  const DType dtype = result_type({self, other});
  return choose(kNoTensor, condition, as_choice(self, dtype), as_choice(other, dtype));
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value) {
  const Op op("masked_fill");
  return masked_fill_to(kNoTensor, x, mask, value);
}

Tensor masked_fill_(const Tensor& x, const Tensor& mask, const Operand& value) {
  const Op op("masked_fill_");
  const auto apply = [&](const Tensor& out, const Tensor& input, const Operand& filler) {
    return masked_fill_to(out, input, mask, filler);
  };
  return in_place(Keeps::Nothing, apply, x, value);
}

}  // namespace wick
