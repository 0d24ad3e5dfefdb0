// The activations that are built on exp, such as ELU, softplus and Mish. Those that a kernel can
// fuse into its epilogue are in activation.cpp.
#include "ops/elementwise.hpp"

namespace wick {
namespace {

double real_alpha(const EluOptions& options) {
  check_fits(options.alpha, DType::Float64);
  return options.alpha.real();
}

Tensor elu_slope(const Tensor& x, double alpha, double rate) {
  // The clamp keeps the branch that is not chosen from overflowing.
  return where(x > 0, 1, alpha * rate * exp(clamp_max(x, 0) * rate));
}

Tensor elu_to(const Tensor& out, const Tensor& x, double alpha, double rate) {
  const auto derivative = [=](const Tensor& x) { return elu_slope(x, alpha, rate); };
  return map_with_gradient(out, {Formula::Elu, Formula::EluGrad}, x, derivative, alpha, rate);
}

Tensor celu_to(const Tensor& out, const Tensor& x, double alpha) {
  if (alpha == 0) fail(ErrorKind::Value, "alpha cannot be 0");
  return elu_to(out, x, alpha, 1 / alpha);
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

WICK_UNARY_OP(selu, Inputs) {
  return map_with_gradient(out, {Formula::Selu, Formula::SeluGrad}, x, [](const Tensor& x) {
    return kernel::kSeluScale * elu_slope(x, kernel::kSeluAlpha, 1);
  });
}

WICK_UNARY_OP(mish, Inputs) {
  return map_with_gradient(out, {Formula::Mish, Formula::MishGrad}, x, [](const Tensor& x) {
    const Tensor gate = tanh(softplus(x));
    return gate + x * sigmoid(x) * (1 - square(gate));
  });
}

Tensor softplus(const Tensor& x, const SoftplusOptions& options) {
  const Op op("softplus");
  WICK_AUTOCAST(softplus, x, options);
  const auto derivative = [options](const Tensor& x) {
    const Tensor scaled = x * options.beta;
    return where(scaled > options.threshold, 1, sigmoid(scaled));
  };
  return map_with_gradient(kNoTensor, {Formula::Softplus, Formula::SoftplusGrad}, x, derivative,
                           options.beta, options.threshold);
}

Tensor log_sigmoid(const Tensor& x) {
  const Op op("log_sigmoid");
  return map_with_gradient(kNoTensor, {Formula::LogSigmoid, Formula::LogSigmoidGrad}, x,
                           [](const Tensor& x) { return sigmoid(-x); });
}

Tensor glu(const Tensor& x, int64_t dim) {
  const Op op("glu");
  check_floating(x, "the input");
  if (x.size(dim) % 2 != 0) {
    fail(ErrorKind::Shape, "dimension {} of {} cannot be halved", dim, x.shape());
  }
  const std::vector<Tensor> halves = chunk(x, 2, dim);
  Tensor y = map(kNoTensor, Formula::Glu, {halves[0], halves[1]});
  record(y, {halves[0], halves[1]}, save(halves[0], halves[1]),
         [](const Tensor& grad, const Needs& /*needs*/, const Tensor& x, const Tensor& gate) {
           if (is_recorded({grad, x, gate})) {
             const Tensor open = sigmoid(gate);
             return Gradients{grad * open, grad * x * open * (1 - open)};
           }
           return Gradients{map(kNoTensor, Formula::Glu, {grad, gate}),
                            map(kNoTensor, Formula::GluGateGrad, {grad, x, gate})};
         });
  return y;
}

Tensor tanhshrink(const Tensor& x) {
  const Op op("tanhshrink");
  const Tensor wide = widened_if_half(x);
  return to(wide - tanh(wide), at_least_float(x.dtype()));
}

}  // namespace wick
