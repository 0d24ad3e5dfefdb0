#include <cmath>

#include "ops/elementwise.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

bool is_bool(const Operand& operand) {
  return (operand.tensor() != nullptr ? operand.tensor()->dtype() : operand.scalar().dtype()) ==
         DType::Bool;
}

Tensor add_scaled(const Tensor& out, const Operand& left, const Operand& right,
                  const Scalar& alpha) {
  const DType dtype = result_type({left, right});
  if (category(alpha.dtype()) > std::max(category(dtype), Category::Integer)) {
    fail(ErrorKind::DType, "alpha cannot be {} when the result is {}", alpha, dtype);
  }
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y;
  if (equals(alpha, 1) || (equals(alpha, -1) && dtype != DType::Bool)) {
    y = map(out, alpha.real() > 0 ? Formula::Add : Formula::Sub, {a, b});
  } else {
    y = map(out, Formula::AddScaled, {a, b, as_factor(alpha, dtype)});
  }
  record(y, {a, b}, [alpha](const Tensor& grad, const Needs& needs) {
    if (!needs[1] || equals(alpha, 1)) return Gradients{grad, grad};
    return Gradients{grad, grad * conj(as_factor(alpha, grad.dtype()))};
  });
  return y;
}

Tensor sub_scaled(const Tensor& out, const Operand& a, const Operand& b, const Scalar& alpha) {
  if (is_bool(a) || is_bool(b))
    fail(ErrorKind::DType, "bool is not supported: use logical_xor or logical_not");
  return add_scaled(out, a, b, negated(alpha));
}

Tensor mul_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = result_type({left, right});
  const Tensor a = as_factor(left, dtype);
  const Tensor b = as_factor(right, dtype);
  Tensor y = map(out, Formula::Mul, dtype, {a, b});
  if (!is_recorded({a, b})) return y;
  record(y, {a, b}, save(for_gradient_of(b, a), for_gradient_of(a, b)),
         [shapes = std::array{a.shape(), b.shape()}](const Tensor& grad, const Needs& needs,
                                                     const Tensor& a, const Tensor& b) {
           return Gradients{needs[0] ? product_summed_to(shapes[0], grad, conj(b)) : Tensor(),
                            needs[1] ? product_summed_to(shapes[1], grad, conj(a)) : Tensor()};
         });
  return y;
}

/// The formula of one input that gives this power at less cost than the general one, if any does.
std::optional<Formula> cheap_power(const Scalar& exponent) {
  constexpr std::array<std::pair<double, Formula>, 6> kPowers{{{2, Formula::Square},
                                                               {3, Formula::Cube},
                                                               {0.5, Formula::Sqrt},
                                                               {-0.5, Formula::Rsqrt},
                                                               {-1, Formula::Reciprocal},
                                                               {-2, Formula::InverseSquare}}};
  for (const auto& [power, formula] : kPowers) {
    if (equals(exponent, power)) return formula;
  }
  return {};
}

Tensor pow_to(const Tensor& out, const Operand& base, const Operand& exponent) {
  const DType dtype = result_type({base, exponent});
  const Scalar* number = exponent.tensor() == nullptr ? &exponent.scalar() : nullptr;
  if (number != nullptr && !is_inexact(dtype) && number->integer() < 0) {
    fail(ErrorKind::Value, "integers cannot be raised to the negative power {}", *number);
  }
  const Tensor a = as_tensor(base, dtype);
  const Tensor b = as_tensor(exponent, dtype);
  const std::optional<Formula> cheap = number != nullptr ? cheap_power(*number) : std::nullopt;
  Tensor y = cheap ? map(out, *cheap, {a}) : map(out, Formula::Pow, {a, b});
  // This is 0 unless the exponent is a real number.
  const double power = number != nullptr && number->imag() == 0 ? number->real() : 0;
  record(y, {a, b}, save(a, b),
         [power](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           // Both derivatives are taken as 0 where their formulas would give 0 times infinity.
           Gradients grads(2);
           if (needs[0]) {
             grads[0] = power != 0
                            ? scaled_product(grad, conj(power == 2 ? a : pow(a, power - 1)), power)
                            : grad * conj(where(b == 0, 0, b * pow(a, b - 1)));
           }
           if (needs[1]) {
             const Tensor flat = logical_and(a == 0, to(detach(b), real_dtype(b.dtype())) >= 0);
             grads[1] = grad * conj(where(flat, 0, pow(a, b) * log(a)));
           }
           return grads;
         });
  return y;
}

/// The gradient is split at a tie. An operand that `fmax` or `fmin` skips for being NaN gets none.
Gradients extreme_gradients(const Tensor& grad, const Tensor& a, const Tensor& b, Formula formula) {
  const bool largest = formula == Formula::Maximum || formula == Formula::Fmax;
  Tensor a_loses = largest ? a < b : a > b;
  Tensor b_loses = largest ? a > b : a < b;
  if (formula == Formula::Fmax || formula == Formula::Fmin) {
    a_loses = logical_or(a_loses, logical_and(isnan(a), logical_not(isnan(b))));
    b_loses = logical_or(b_loses, isnan(b));
  }
  const Tensor share = where(a == b, grad / 2, grad);
  return {where(a_loses, 0, share), where(b_loses, 0, share)};
}

Tensor elementwise_extreme(const Tensor& left, const Tensor& right, Formula formula) {
  const DType dtype = result_type({left, right});
  const Tensor a = to(left, dtype);
  const Tensor b = to(right, dtype);
  Tensor y = map(kNoTensor, formula, {a, b});
  record(y, {a, b}, save(a, b),
         [formula](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b) {
           return extreme_gradients(grad, a, b, formula);
         });
  return y;
}

/// x + value * a * b, or with `AddQuotient`, x + value * a / b.
Tensor add_term_to(const Tensor& out, Formula formula, const Tensor& x, const Tensor& a,
                   const Tensor& b, const Scalar& value) {
  const DType dtype = result_type({x, a, b});
  refuse_bool(dtype);
  const Tensor scale = scalar_tensor(value, accumulator_dtype(dtype));
  Tensor y = map(out, formula, dtype, {x, a, b, scale});
  const bool divides = formula == Formula::AddQuotient;
  record(y, {x, a, b}, save(for_gradient_of(b, a), divides ? b : for_gradient_of(a, b), scale),
         [divides](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b,
                   const Tensor& scale) {
           Gradients grads{grad, {}, {}};
           const Tensor scaled = needs[1] || needs[2] ? widened(grad) * conj(scale) : Tensor();
           if (needs[1]) grads[1] = divides ? scaled / conj(b) : scaled * conj(b);
           if (needs[2]) grads[2] = divides ? -scaled * conj(widened(a) / b / b) : scaled * conj(a);
           return grads;
         });
  return y;
}

Tensor add_term_in_place(Formula formula, const Tensor& x, const Tensor& a, const Tensor& b,
                         const Scalar& value) {
  const auto apply = [&](const Tensor& out, const Tensor& input, const Operand& first,
                         const Operand& second) {
    return add_term_to(out, formula, input, tensor_in(first), tensor_in(second), value);
  };
  // Backward does not read `x`, so nothing is copied unless a factor aliases it.
  const bool aliases = a.is_alias_of(x) || b.is_alias_of(x);
  return in_place(aliases ? Keeps::Inputs : Keeps::Nothing, apply, x, Operand(a), Operand(b));
}

void refuse_integer_quotient(const Tensor& a, const Tensor& b) {
  if (!is_inexact(a.dtype()) && !is_inexact(b.dtype()))
    fail(ErrorKind::DType, "two integer tensors are not divided here: use div and add");
}

Tensor lerp_to(const Tensor& out, const Tensor& x, const Operand& goal, const Operand& weight) {
  const Tensor& end = tensor_in(goal);
  check_dtype(end, x.dtype(), "the end, like the start,");
  if (weight.tensor() != nullptr && weight.tensor()->dim() > 0) {
    check_dtype(*weight.tensor(), x.dtype(), "the weight, like the start,");
  }
  const Tensor share = as_factor(weight, x.dtype());
  Tensor y = map(out, Formula::Lerp, {x, end, share});
  record(y, {x, end, share}, save(for_gradient_of(share, x), for_gradient_of(share, end), share),
         [](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& end,
            const Tensor& share) {
           return Gradients{needs[0] ? grad * conj(1 - share) : Tensor(),
                            needs[1] ? grad * conj(share) : Tensor(),
                            needs[2] ? grad * conj(end - x) : Tensor()};
         });
  return y;
}

/// Converts a bound of a clamp to a tensor. A number that `dtype` cannot hold is an error, because
/// it would wrap around into a different bound.
Tensor as_bound(const Operand& bound, DType dtype) {
  if (bound.tensor() != nullptr) return as_tensor(bound, dtype);
  check_fits(bound.scalar(), dtype);
  return scalar_tensor(bound.scalar(), is_inexact(dtype) ? dtype : DType::Int64);
}

/// The gradient where `x` is within the bounds, and 0 elsewhere.
Tensor clamp_gradient(const Tensor& grad, const Tensor& x, const Tensor& low, const Tensor& high) {
  if (is_recorded({grad}) || high.dim() > 0 || !high.device().is_cpu())
    return where(logical_and(x >= low, x <= high), grad, 0);
  return map(kNoTensor, Formula::ClampGrad, {grad, x, low, high});
}

template <Formula Limit>
Tensor limit_to(const Tensor& out, const Tensor& input, const Operand& limit) {
  const DType dtype = result_type({input, limit});
  const Tensor x = to(input, dtype);
  const Tensor bound = as_bound(limit, dtype);
  Tensor y = map(out, Limit, {x, bound});
  record(y, {x, bound}, save(x, bound),
         [](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& bound) {
           const Tensor& high = Limit == Formula::Maximum ? x : bound;
           const Tensor& low = Limit == Formula::Maximum ? bound : x;
           const Tensor open = setting_for(x, Limit == Formula::Maximum ? HUGE_VAL : -HUGE_VAL);
           return Gradients{Limit == Formula::Maximum ? clamp_gradient(grad, x, bound, open)
                                                      : clamp_gradient(grad, x, open, bound),
                            needs[1] ? where(high < low, grad, 0) : Tensor()};
         });
  return y;
}

Tensor clamp_to(const Tensor& out, const Tensor& input, const Operand& min, const Operand& max) {
  const DType dtype = result_type({input, min, max});
  const Tensor x = to(input, dtype);
  const Tensor low = as_bound(min, dtype);
  const Tensor high = as_bound(max, dtype);
  Tensor y = map(out, Formula::Clamp, {x, low, high});
  record(y, {x, low, high}, save(x, low, high),
         [](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& low,
            const Tensor& high) {
           return Gradients{clamp_gradient(grad, x, low, high),
                            needs[1] ? where(logical_and(x < low, low < high), grad, 0) : Tensor(),
                            needs[2] ? where(logical_or(x > high, high < low), grad, 0) : Tensor()};
         });
  return y;
}

}  // namespace

#define WICK_SCALED_OP(name, function)                                               \
  Tensor name(const Operand& a, const Operand& b, const AddOptions& options) {       \
    const Op op(#name);                                                              \
    return function(kNoTensor, a, b, options.alpha);                                 \
  }                                                                                  \
  Tensor name##_(const Tensor& x, const Operand& other, const AddOptions& options) { \
    const Op op(#name "_");                                                          \
    const auto apply = [&](const Tensor& out, const Tensor& a, const Operand& b) {   \
      return function(out, a, b, options.alpha);                                     \
    };                                                                               \
    return in_place(Keeps::Nothing, apply, x, other);                                \
  }

WICK_SCALED_OP(add, add_scaled)
WICK_SCALED_OP(sub, sub_scaled)
WICK_BINARY_OP(mul, Operand, Operand, mul_to, Inputs)
WICK_BINARY_OP(pow, Operand, Operand, pow_to, Inputs)
WICK_BINARY_OP(clamp_min, Tensor, Operand, limit_to<Formula::Maximum>, Inputs)
WICK_BINARY_OP(clamp_max, Tensor, Operand, limit_to<Formula::Minimum>, Inputs)

Tensor maximum(const Tensor& a, const Tensor& b) {
  const Op op("maximum");
  return elementwise_extreme(a, b, Formula::Maximum);
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  const Op op("minimum");
  return elementwise_extreme(a, b, Formula::Minimum);
}

Tensor fmax(const Tensor& a, const Tensor& b) {
  const Op op("fmax");
  return elementwise_extreme(a, b, Formula::Fmax);
}

Tensor fmin(const Tensor& a, const Tensor& b) {
  const Op op("fmin");
  return elementwise_extreme(a, b, Formula::Fmin);
}

Tensor addcmul(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
               const AddcOptions& options) {
  const Op op("addcmul");
  return add_term_to(kNoTensor, Formula::AddProduct, x, tensor1, tensor2, options.value);
}

Tensor addcmul_(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
                const AddcOptions& options) {
  const Op op("addcmul_");
  return add_term_in_place(Formula::AddProduct, x, tensor1, tensor2, options.value);
}

Tensor addcdiv(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
               const AddcOptions& options) {
  const Op op("addcdiv");
  refuse_integer_quotient(tensor1, tensor2);
  return add_term_to(kNoTensor, Formula::AddQuotient, x, tensor1, tensor2, options.value);
}

Tensor addcdiv_(const Tensor& x, const Tensor& tensor1, const Tensor& tensor2,
                const AddcOptions& options) {
  const Op op("addcdiv_");
  refuse_integer_quotient(tensor1, tensor2);
  return add_term_in_place(Formula::AddQuotient, x, tensor1, tensor2, options.value);
}

Tensor lerp(const Tensor& x, const Tensor& end, const Operand& weight) {
  const Op op("lerp");
  return lerp_to(kNoTensor, x, end, weight);
}

Tensor lerp_(const Tensor& x, const Tensor& end, const Operand& weight) {
  const Op op("lerp_");
  return in_place(Keeps::Inputs, lerp_to, x, Operand(end), weight);
}

Tensor clamp(const Tensor& x, const Operand& min, const Operand& max) {
  const Op op("clamp");
  return clamp_to(kNoTensor, x, min, max);
}

Tensor clamp_(const Tensor& x, const Operand& min, const Operand& max) {
  const Op op("clamp_");
  return in_place(Keeps::Inputs, clamp_to, x, min, max);
}

}  // namespace wick
