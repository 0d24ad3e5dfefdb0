#include <cmath>
#include <numbers>

#include "ops/activation.hpp"
#include "ops/elementwise.hpp"

namespace wick {
namespace {

/// Applies a step function, whose gradient is zero.
Tensor step(const Tensor& out, Formula formula, const Tensor& x) {
  Tensor y = map(out, formula, {x});
  record(y, {x}, [](const Tensor& grad) { return zeros_like(grad); });
  return y;
}

Tensor round_by(const Tensor& out, Formula formula, const Tensor& x) {
  refuse_bool(x.dtype());
  if (is_inexact(x.dtype())) return step(out, formula, x);
  return out.defined() ? out : clone(x);
}

}  // namespace

WICK_UNARY_OP(neg, Nothing) {
  refuse_bool(x.dtype(), "use logical_not");
  Tensor y = map(out, Formula::Neg, {x});
  record(y, {x}, [](const Tensor& grad) { return -grad; });
  return y;
}

WICK_UNARY_OP(abs, Inputs) {
  refuse_bool(x.dtype());
  if (out.defined() && is_complex(x.dtype()))
    fail(ErrorKind::DType, "a complex tensor cannot become real in place");
  Tensor y = map(out, Formula::Abs, x.dtype(), real_dtype(x.dtype()), {x});
  record(y, {x}, save(x), [](const Tensor& grad, const Tensor& x) { return grad * sgn(x); });
  return y;
}

WICK_UNARY_OP(sign, Nothing) { return step(out, Formula::Sign, x); }

WICK_UNARY_OP(square, Inputs) {
  Tensor y = map(out, Formula::Square, x.dtype() == DType::Bool ? DType::Int64 : x.dtype(), {x});
  record(y, {x}, save(x),
         [](const Tensor& grad, const Tensor& x) { return scaled_product(grad, conj(x), 2); });
  return y;
}

WICK_UNARY_OP(reciprocal, Nothing) {
  Tensor y = map_as_float(out, Formula::Reciprocal, x);
  record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) {
    return scaled_product(grad, conj(square(y)), -1);
  });
  return y;
}

WICK_UNARY_OP(sqrt, Nothing) {
  Tensor y = map_as_float(out, Formula::Sqrt, x);
  record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) { return grad / (2 * conj(y)); });
  return y;
}

WICK_UNARY_OP(rsqrt, Nothing) {
  Tensor y = map_as_float(out, Formula::Rsqrt, x);
  record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) {
    return scaled_product(grad, conj(pow(y, 3)), -0.5);
  });
  return y;
}

WICK_UNARY_OP(exp, Nothing) {
  Tensor y = map_as_float(out, Formula::Exp, x);
  record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) { return grad * conj(y); });
  return y;
}

WICK_UNARY_OP(expm1, Nothing) {
  Tensor y = map_as_float(out, Formula::Expm1, x);
  record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) { return grad * conj(y + 1); });
  return y;
}

WICK_UNARY_OP(log, Inputs) {
  Tensor y = map_as_float(out, Formula::Log, x);
  record(y, {x}, save(x), [](const Tensor& grad, const Tensor& x) { return grad / conj(x); });
  return y;
}

WICK_UNARY_OP(log1p, Inputs) {
  Tensor y = map_as_float(out, Formula::Log1p, x);
  record(y, {x}, save(x), [](const Tensor& grad, const Tensor& x) { return grad / conj(x + 1); });
  return y;
}

WICK_UNARY_OP(sigmoid, Nothing) { return activate(out, x, Activation::Sigmoid); }

WICK_UNARY_OP(erf, Inputs) {
  Tensor y = map_as_float(out, Formula::Erf, x);
  record(y, {x}, save(x), [](const Tensor& grad, const Tensor& x) {
    return 2 * std::numbers::inv_sqrtpi * exp(-(x * x)) * grad;
  });
  return y;
}

WICK_UNARY_OP(floor, Nothing) { return round_by(out, Formula::Floor, x); }
WICK_UNARY_OP(ceil, Nothing) { return round_by(out, Formula::Ceil, x); }
WICK_UNARY_OP(trunc, Nothing) { return round_by(out, Formula::Trunc, x); }

Tensor round(const Tensor& x, const RoundOptions& options) {
  const Op op("round");
  if (options.decimals == 0) return round_by(kNoTensor, Formula::Round, x);
  check_floating(x, "a tensor that is rounded to decimals");
  // A positive power of ten is exact in floating point, and its reciprocal is not.
  const double power = std::pow(10, std::abs(static_cast<double>(options.decimals)));
  const Tensor wide = widened(x);
  return to(options.decimals > 0 ? round(wide * power) / power : round(wide / power) * power,
            x.dtype());
}

Tensor round_(const Tensor& x, const RoundOptions& options) {
  const Op op("round_");
  if (options.decimals != 0) return overwrite(x, round(x, options));
  const auto apply = [](const Tensor& out, const Tensor& input) {
    return round_by(out, Formula::Round, input);
  };
  return in_place(Keeps::Nothing, apply, x);
}

}  // namespace wick
