// The activations that are piecewise linear or rational, and so need no exponential.
#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor hardtanh_to(const Tensor& out, const Tensor& x, const HardtanhOptions& limits) {
  refuse_bool(x.dtype());
  if (limits.min_val.real() > limits.max_val.real()) {
    fail(ErrorKind::Value, "min_val {} is above max_val {}", limits.min_val, limits.max_val);
  }
  return map_with_derivative(
      out, Formula::Clamp, {x, setting_for(x, limits.min_val), setting_for(x, limits.max_val)},
      [limits](const Tensor& x) { return logical_and(x > limits.min_val, x < limits.max_val); });
}

Tensor threshold_to(const Tensor& out, const Tensor& x, const Scalar& limit, const Scalar& value) {
  refuse_bool(x.dtype());
  return map_with_derivative(out, Formula::Threshold,
                             {x, setting_for(x, limit), setting_for(x, value)},
                             [limit](const Tensor& x) { return logical_not(x <= limit); });
}

Tensor shrink(Formula formula, const Tensor& x, double limit) {
  return map_with_derivative(kNoTensor, formula, {x, setting_for(x, limit)},
                             [limit](const Tensor& x) { return logical_not(abs(x) <= limit); });
}

}  // namespace

Tensor hardtanh(const Tensor& x, const HardtanhOptions& options) {
  const Op op("hardtanh");
  return hardtanh_to(kNoTensor, x, options);
}

Tensor hardtanh_(const Tensor& x, const HardtanhOptions& options) {
  const Op op("hardtanh_");
  const auto apply = [&](const Tensor& out, const Tensor& input) {
    return hardtanh_to(out, input, options);
  };
  return in_place(Keeps::Inputs, apply, x);
}

Tensor threshold(const Tensor& x, Scalar threshold, Scalar value) {
  const Op op("threshold");
  return threshold_to(kNoTensor, x, threshold, value);
}

Tensor threshold_(const Tensor& x, Scalar threshold, Scalar value) {
  const Op op("threshold_");
  const auto apply = [&](const Tensor& out, const Tensor& input) {
    return threshold_to(out, input, threshold, value);
  };
  return in_place(Keeps::Inputs, apply, x);
}

WICK_UNARY_OP(relu6, Inputs) { return hardtanh_to(out, x, {0, 6}); }

WICK_UNARY_OP(hardsigmoid, Inputs) {
  return map_with_derivative(out, Formula::HardSigmoid, {x},
                             [](const Tensor& x) { return to(abs(x) < 3, x.dtype()) / 6; });
}

WICK_UNARY_OP(hardswish, Inputs) {
  return map_with_derivative(out, Formula::HardSwish, {x},
                             [](const Tensor& x) { return where(abs(x) < 3, x / 3 + 0.5, x > 0); });
}

Tensor hardshrink(const Tensor& x, const ShrinkOptions& options) {
  const Op op("hardshrink");
  return shrink(Formula::HardShrink, x, options.lambd);
}

Tensor softshrink(const Tensor& x, const ShrinkOptions& options) {
  const Op op("softshrink");
  if (!(options.lambd >= 0)) fail(ErrorKind::Value, "lambd cannot be {}", options.lambd);
  check_fits(options.lambd, x.dtype());
  return shrink(Formula::SoftShrink, x, options.lambd);
}

Tensor softsign(const Tensor& x) {
  const Op op("softsign");
  return x / (abs(x) + 1);
}

Tensor prelu(const Tensor& x, const Tensor& weight) {
  const Op op("prelu");
  WICK_AUTOCAST(prelu, x, weight);
  check_dtype(weight, x.dtype(), "the weight, like the input,");
  const int64_t channels = x.dim() > 1 ? x.size(1) : 1;
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels)) {
    fail(ErrorKind::Shape, "an input of {} takes a weight of [1] or [{}], not {}", x.shape(),
         channels, weight.shape());
  }
  Shape along = Shape::filled(x.dim(), 1);
  if (x.dim() > 1) along[1] = weight.numel();
  const Tensor slopes = reshape(weight, along);
  Tensor y = map(kNoTensor, Formula::LeakyRelu, {x, slopes});
  record(y, {x, slopes}, save(x, slopes),
         [](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& slopes) {
           const Tensor open = x > 0;
           return Gradients{needs[0] ? where(open, grad, grad * slopes) : Tensor(),
                            needs[1] ? where(open, 0, grad * x) : Tensor()};
         });
  return y;
}

}  // namespace wick
