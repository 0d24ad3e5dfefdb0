#include "ops/special.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor polygamma_to(const Tensor& out, const Tensor& x, int64_t order) {
  if (order < 0) fail(ErrorKind::Value, "n cannot be negative, as {} is", order);
  Tensor y = map(out, Formula::Polygamma, at_least_float(x.dtype()), {x, setting_for(x, order)});
  record(y, {x}, save(x), [order](const Tensor& grad, const Tensor& x) {
    return grad * polygamma_to(kNoTensor, x, order + 1);
  });
  return y;
}

/// `a * log(b + Shift)`, for a shift of 0 or 1.
template <int Shift>
Tensor xlog_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = at_least_float(result_type({left, right}));
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Shift == 0 ? Formula::Xlogy : Formula::Xlog1py, {a, b});
  record(y, {a, b}, save(a, b),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           Gradients grads(2);
           if (needs[0])
             grads[0] =
                 where(logical_and(a == 0, b <= -Shift), 0, xlog_to<Shift>(kNoTensor, grad, b));
           if (needs[1]) grads[1] = grad * a / (Shift == 0 ? b : b + 1);
           return grads;
         });
  return y;
}

/// The logarithm of a sum of two powers of a base, whose natural logarithm is `log_base`.
Tensor log_of_sum(Formula formula, double log_base, const Tensor& a, const Tensor& b) {
  const DType dtype = result_type({a, b});
  const Tensor first = to(a, dtype);
  const Tensor second = to(b, dtype);
  Tensor y = map(kNoTensor, formula, {first, second});
  record(y, {first, second}, save(first, second),
         [log_base](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b) {
           const Tensor lead = log_base == 1 ? a - b : (a - b) * log_base;
           return Gradients{grad * conj(sigmoid(lead)), grad * conj(sigmoid(-lead))};
         });
  return y;
}

template <Formula Tail>
Tensor incomplete_gamma_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = result_type({left, right});
  const Tensor a = as_tensor(left, dtype);
  const Tensor x = as_tensor(right, dtype);
  Tensor y = map(out, Tail, {a, x});
  record(y, {a, x}, save(a, x),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& x) {
           const Tensor density = exp(xlogy(a - 1, x) - x - lgamma(a));
           const Tensor in_x = (Tail == Formula::Igamma ? grad : -grad) * density;
           return Gradients{
               needs[0] ? where(x == 0, 0, -in_x * gamma_quantile_slope(a, x)) : Tensor(), in_x};
         });
  return y;
}

/// ndtr'(x) / ndtr(x). Both underflow in the left tail, so there it comes from erfcx. Each side is
/// given only its own arguments, so that the other's overflow cannot spoil a second derivative.
Tensor log_ndtr_slope(const Tensor& x) {
  const Tensor is_left = x < 0;
  const Tensor right = where(is_left, 0, x);
  const Tensor left = 2 / erfcx(where(is_left, x, 0) * -kernel::kInverseSqrt2);
  return where(is_left, left, exp(square(right) * -0.5) / ndtr(right)) * kernel::kNormalPeak;
}

/// The derivative of a Bessel function of order 1, which is `order0 - order1 / x`. Near 0 the
/// quotient comes from its series instead, in which `sign` is 1 for I and -1 for J.
Tensor order1_slope(const Tensor& x, const Tensor& order0, const Tensor& order1, double sign) {
  const Tensor is_tiny = abs(x) < 1e-4;
  return where(is_tiny, order0 * (square(x) * (sign / 16) + 0.5),
               order0 - order1 / where(is_tiny, 1, x));
}

/// Applies a formula on floats. `derivative(x, y)` is given both its input and its result.
Tensor smooth(Formula formula, const Tensor& x,
              Tensor (*derivative)(const Tensor&, const Tensor&)) {
  Tensor y = map_as_float(kNoTensor, formula, x);
  record(y, {x}, save(x, y), [derivative](const Tensor& grad, const Tensor& x, const Tensor& y) {
    return grad * derivative(x, y);
  });
  return y;
}

}  // namespace

WICK_SMOOTH_OP(exp2, Exp2, exp2(x) * std::numbers::ln2)
WICK_SMOOTH_OP(log2, Log2, std::numbers::log2e / x)
WICK_SMOOTH_OP(log10, Log10, std::numbers::log10e / x)
WICK_SMOOTH_OP(erfc, Erfc, -2 * std::numbers::inv_sqrtpi * exp(-square(x)))
WICK_SMOOTH_OP(erfinv, Erfinv, exp(square(erfinv(x))) / (2 * std::numbers::inv_sqrtpi))
WICK_SMOOTH_OP(lgamma, Lgamma, digamma(x))

WICK_UNARY_OP(digamma, Inputs) { return polygamma_to(out, x, 0); }

Tensor logit(const Tensor& x, const LogitOptions& options) {
  const Op op("logit");
  const DType dtype = at_least_float(x.dtype());
  Tensor p = to(x, accumulator_dtype(dtype));
  if (options.eps >= 0) p = where(p < *options.eps, *options.eps, clamp_max(p, 1 - *options.eps));
  const Tensor y =
      map_with_gradient(kNoTensor, {Formula::Logit, Formula::LogitGrad}, p, [](const Tensor& p) {
        const Tensor spread = p * (1 - p);
        return where(spread >= 0, 1 / spread, std::numeric_limits<double>::quiet_NaN());
      });
  return to(y, dtype);
}

Tensor logit_(const Tensor& x, const LogitOptions& options) {
  const Op op("logit_");
  return overwrite(x, logit(before_overwrite(x), options));
}

Tensor logaddexp(const Tensor& a, const Tensor& b) {
  const Op op("logaddexp");
  return log_of_sum(Formula::LogAddExp, 1, a, b);
}

Tensor logaddexp2(const Tensor& a, const Tensor& b) {
  const Op op("logaddexp2");
  return log_of_sum(Formula::LogAddExp2, std::numbers::ln2, a, b);
}

WICK_BINARY_OP(xlogy, Operand, Operand, xlog_to<0>, Inputs)

Tensor xlog1py(const Operand& a, const Operand& b) {
  const Op op("xlog1py");
  return xlog_to<1>(kNoTensor, a, b);
}

/// Defines an op with no in-place form, whose derivative is an expression in `x` and its result
/// `y`.
#define WICK_SPECIAL_OP(name, formula, derivative)                                         \
  Tensor name(const Tensor& x) {                                                           \
    const Op op(#name);                                                                    \
    return smooth(Formula::formula, x,                                                     \
                  []([[maybe_unused]] const Tensor& x, [[maybe_unused]] const Tensor& y) { \
                    return derivative;                                                     \
                  });                                                                      \
  }

WICK_SPECIAL_OP(entr, Entr, -1 - log(x))
WICK_SPECIAL_OP(erfcx, Erfcx, 2 * (x * y - std::numbers::inv_sqrtpi))
WICK_SPECIAL_OP(ndtr, Ndtr, exp(square(x) * -0.5) * kernel::kNormalPeak)
WICK_SPECIAL_OP(log_ndtr, LogNdtr, log_ndtr_slope(x))
WICK_SPECIAL_OP(ndtri, Ndtri, exp(square(y) * 0.5) / kernel::kNormalPeak)
WICK_SMOOTH_OP(i0, BesselI0, i1(x))
WICK_SPECIAL_OP(i0e, BesselI0e, i1e(x) - sign(x) * y)
WICK_SPECIAL_OP(i1, BesselI1, order1_slope(x, i0(x), y, 1))
WICK_SPECIAL_OP(i1e, BesselI1e, order1_slope(x, i0e(x), y, 1) - sign(x) * y)
WICK_SPECIAL_OP(bessel_j0, BesselJ0, -bessel_j1(x))
WICK_SPECIAL_OP(bessel_j1, BesselJ1, order1_slope(x, bessel_j0(x), y, -1))

#undef WICK_SPECIAL_OP

Tensor polygamma(int64_t n, const Tensor& self) {
  const Op op("polygamma");
  return polygamma_to(kNoTensor, self, n);
}

Tensor polygamma_(const Tensor& x, int64_t n) {
  const Op op("polygamma_");
  const auto of_order = [n](const Tensor& out, const Tensor& x) { return polygamma_to(out, x, n); };
  return in_place(Keeps::Inputs, of_order, x);
}

Tensor mvlgamma(const Tensor& x, int64_t p) {
  const Op op("mvlgamma");
  refuse_bool(x.dtype());
  if (p < 1) fail(ErrorKind::Value, "p must be at least 1, not {}", p);
  const DType dtype = at_least_float(x.dtype());
  const Tensor wide = to(x, accumulator_dtype(dtype));
  Shape shape = Shape::filled(x.dim() + 1, 1);
  shape[0] = p;
  const Tensor halves = view(to(arange(p, {.device = x.device()}), wide.dtype()) / 2, shape);
  const auto count = static_cast<double>(p);
  return to(sum(lgamma(wide - halves), 0) + count * (count - 1) / 4 * std::log(std::numbers::pi),
            dtype);
}

Tensor mvlgamma_(const Tensor& x, int64_t p) {
  const Op op("mvlgamma_");
  return overwrite(x, mvlgamma(x, p));
}

WICK_BINARY_OP(igamma, Tensor, Tensor, incomplete_gamma_to<Formula::Igamma>, Inputs)
WICK_BINARY_OP(igammac, Tensor, Tensor, incomplete_gamma_to<Formula::Igammac>, Inputs)

Tensor gamma_quantile_slope(const Tensor& concentration, const Tensor& x) {
  // The error for a second derivative gives this name.
  const Op op("the slope in a gamma concentration");
  Tensor y = map(kNoTensor, Formula::GammaQuantileSlope, {concentration, x});
  record_undifferentiable(y, {concentration, x});
  return y;
}

Tensor zeta(const Operand& a, const Operand& b) {
  const Op op("zeta");
  const DType dtype = at_least_float(result_type({a, b}));
  const Tensor s = as_tensor(a, dtype);
  const Tensor x = as_tensor(b, dtype);
  Tensor y = map(kNoTensor, Formula::Zeta, {s, x});
  record(y, {s, x}, save(s, x),
         [](const Tensor& grad, const Needs& needs, const Tensor& s, const Tensor& x) {
           if (needs[0]) fail(ErrorKind::Autograd, "zeta has no gradient for its first argument");
           return Gradients{Tensor(), grad * -s * zeta(s + 1, x)};
         });
  return y;
}

}  // namespace wick
