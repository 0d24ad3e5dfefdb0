#include <limits>
#include <numbers>

#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor polygamma_to(const Tensor& out, const Tensor& x, int order) {
  Tensor y = map(out, Formula::Polygamma, at_least_float(x.dtype()), {x, setting_for(x, order)});
  record(y, {x}, save(x), [order](const Tensor& grad, const Tensor& x) {
    return grad * polygamma_to(kNoTensor, x, order + 1);
  });
  return y;
}

Tensor xlogy_to(const Tensor& out, const Operand& left, const Operand& right) {
  const DType dtype = at_least_float(result_type({left, right}));
  const Tensor a = as_tensor(left, dtype);
  const Tensor b = as_tensor(right, dtype);
  Tensor y = map(out, Formula::Xlogy, {a, b});
  record(y, {a, b}, save(a, b),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           return Gradients{
               needs[0] ? where(logical_and(a == 0, b <= 0), 0, xlogy(grad, b)) : Tensor(),
               needs[1] ? grad * a / b : Tensor()};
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
  const DType dtype = result_type({a, b});
  const Tensor first = to(a, dtype);
  const Tensor second = to(b, dtype);
  Tensor y = map(kNoTensor, Formula::LogAddExp, {first, second});
  record(y, {first, second}, save(first, second),
         [](const Tensor& grad, const Needs& /*needs*/, const Tensor& a, const Tensor& b) {
           return Gradients{grad * conj(sigmoid(a - b)), grad * conj(sigmoid(b - a))};
         });
  return y;
}

WICK_BINARY_OP(xlogy, Operand, Operand, xlogy_to, Inputs)

}  // namespace wick
