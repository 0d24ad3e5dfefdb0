// The activations that are piecewise linear or rational, and so need no exponential.
#include "ops/elementwise.hpp"

namespace wick {
namespace {

Tensor hardtanh_to(const Tensor& out, const Tensor& x, const HardtanhOptions& limits) {
  refuse_bool(x.dtype());
  if (limits.min_val.real() > limits.max_val.real()) {
    fail(ErrorKind::Value, "min_val {} is above max_val {}", limits.min_val, limits.max_val);
  }
  const auto passes = [limits](const Tensor& x) {
    return logical_and(x > limits.min_val, x < limits.max_val);
  };
  return map_with_gradient(out, {Formula::Clamp, Formula::HardtanhGrad}, x, passes, limits.min_val,
                           limits.max_val);
}

Tensor threshold_to(const Tensor& out, const Tensor& x, const Scalar& limit, const Scalar& value) {
  refuse_bool(x.dtype());
  const auto passes = [limit](const Tensor& x) { return logical_not(x <= limit); };
  return map_with_gradient(out, {Formula::Threshold, Formula::ThresholdGrad}, x, passes, limit,
                           value);
}

Tensor shrink(Formula formula, const Tensor& x, double limit) {
  const auto passes = [limit](const Tensor& x) { return logical_not(abs(x) <= limit); };
  return map_with_gradient(kNoTensor, {formula, Formula::ShrinkGrad}, x, passes, limit);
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
  if (!is_floating_point(x.dtype())) return x / (abs(x) + 1);
  return map_with_gradient(kNoTensor, {Formula::Softsign, Formula::SoftsignGrad}, x,
                           [](const Tensor& x) { return pow(abs(x) + 1, -2); });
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
           if (!is_recorded({grad, x, slopes})) {
             return Gradients{
                 needs[0] ? map(kNoTensor, Formula::LeakyReluGrad, {grad, x, slopes}) : Tensor(),
                 needs[1] ? map(kNoTensor, Formula::LeakyReluSlopeGrad, {grad, x}) : Tensor()};
           }
           const Tensor open = x > 0;
           return Gradients{needs[0] ? where(open, grad, grad * slopes) : Tensor(),
                            needs[1] ? where(open, 0, grad * x) : Tensor()};
         });
  return y;
}

}  // namespace wick
