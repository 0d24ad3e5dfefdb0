#include "ops/elementwise.hpp"

namespace wick {
namespace {

/// Applies a formula to x, the first input, and records the derivative that `slope(x)` gives.
template <class Slope>
Tensor with_slope(const Tensor& out, Formula formula, Tensors inputs, Slope slope) {
  const Tensor& x = *inputs.begin();
  Tensor y = map(out, formula, inputs);
  record(y, {x}, save(x), [slope](const Tensor& grad, const Tensor& x) {
    const Tensor factor = slope(x);
    // A mask stops even an infinite gradient.
    return factor.dtype() == DType::Bool ? where(factor, grad, 0) : grad * factor;
  });
  return y;
}

double real_alpha(const EluOptions& options) {
  check_fits(options.alpha, DType::Float64);
  return options.alpha.real();
}

Tensor elu_slope(const Tensor& x, double alpha, double rate) {
  // The limit keeps the side that is not chosen finite.
  return where(x > 0, 1, alpha * rate * exp(clamp_max(x, 0) * rate));
}

Tensor elu_to(const Tensor& out, const Tensor& x, double alpha, double rate) {
  return with_slope(out, Formula::Elu, {x, setting_for(x, alpha), setting_for(x, rate)},
                    [=](const Tensor& x) { return elu_slope(x, alpha, rate); });
}

Tensor celu_to(const Tensor& out, const Tensor& x, double alpha) {
  if (alpha == 0) fail(ErrorKind::Value, "alpha cannot be 0");
  return elu_to(out, x, alpha, 1 / alpha);
}

Tensor hardtanh_to(const Tensor& out, const Tensor& x, const HardtanhOptions& limits) {
  refuse_bool(x.dtype());
  if (limits.min_val.real() > limits.max_val.real()) {
    fail(ErrorKind::Value, "min_val {} is above max_val {}", limits.min_val, limits.max_val);
  }
  return with_slope(
      out, Formula::Clamp, {x, setting_for(x, limits.min_val), setting_for(x, limits.max_val)},
      [limits](const Tensor& x) { return logical_and(x > limits.min_val, x < limits.max_val); });
}

Tensor threshold_to(const Tensor& out, const Tensor& x, const Scalar& limit, const Scalar& value) {
  refuse_bool(x.dtype());
  return with_slope(out, Formula::Threshold, {x, setting_for(x, limit), setting_for(x, value)},
                    [limit](const Tensor& x) { return logical_not(x <= limit); });
}

Tensor shrink(Formula formula, const Tensor& x, double limit) {
  return with_slope(kNoTensor, formula, {x, setting_for(x, limit)},
                    [limit](const Tensor& x) { return logical_not(abs(x) <= limit); });
}

}  // namespace

Tensor elu(const Tensor& x, const EluOptions& options) {
  const Op op("elu");
  return elu_to(kNoTensor, x, real_alpha(options), 1);
}

Tensor elu_(const Tensor& x, const EluOptions& options) {
  const Op op("elu_");
  const auto apply = [&](const Tensor& out, const Tensor& input) {
    return elu_to(out, input, real_alpha(options), 1);
  };
  return in_place(Keeps::Inputs, apply, x);
}

Tensor celu(const Tensor& x, const EluOptions& options) {
  const Op op("celu");
  return celu_to(kNoTensor, x, real_alpha(options));
}

Tensor celu_(const Tensor& x, const EluOptions& options) {
  const Op op("celu_");
  const auto apply = [&](const Tensor& out, const Tensor& input) {
    return celu_to(out, input, real_alpha(options));
  };
  return in_place(Keeps::Inputs, apply, x);
}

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

WICK_UNARY_OP(selu, Inputs) {
  return with_slope(out, Formula::Selu, {x}, [](const Tensor& x) {
    return kernel::kSeluScale * elu_slope(x, kernel::kSeluAlpha, 1);
  });
}

WICK_UNARY_OP(hardsigmoid, Inputs) {
  return with_slope(out, Formula::HardSigmoid, {x},
                    [](const Tensor& x) { return to(abs(x) < 3, x.dtype()) / 6; });
}

WICK_UNARY_OP(hardswish, Inputs) {
  return with_slope(out, Formula::HardSwish, {x},
                    [](const Tensor& x) { return where(abs(x) < 3, x / 3 + 0.5, x > 0); });
}

WICK_UNARY_OP(mish, Inputs) {
  return with_slope(out, Formula::Mish, {x}, [](const Tensor& x) {
    const Tensor gate = tanh(softplus(x));
    return gate + x * sigmoid(x) * (1 - square(gate));
  });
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

Tensor softplus(const Tensor& x, const SoftplusOptions& options) {
  const Op op("softplus");
  WICK_AUTOCAST(softplus, x, options);
  return with_slope(kNoTensor, Formula::Softplus,
                    {x, setting_for(x, options.beta), setting_for(x, options.threshold)},
                    [options](const Tensor& x) {
                      const Tensor scaled = x * options.beta;
                      return where(scaled > options.threshold, 1, sigmoid(scaled));
                    });
}

Tensor log_sigmoid(const Tensor& x) {
  const Op op("log_sigmoid");
  return with_slope(kNoTensor, Formula::LogSigmoid, {x},
                    [](const Tensor& x) { return sigmoid(-x); });
}

Tensor softsign(const Tensor& x) {
  const Op op("softsign");
  return x / (abs(x) + 1);
}

Tensor glu(const Tensor& x, int64_t dim) {
  const Op op("glu");
  check_floating(x, "the input");
  if (x.size(dim) % 2 != 0) {
    fail(ErrorKind::Shape, "dimension {} of {} cannot be halved", dim, x.shape());
  }
  const std::vector<Tensor> halves = chunk(widened(x), 2, dim);
  return to(halves[0] * sigmoid(halves[1]), x.dtype());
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
