// The activations that a GEMM or convolution kernel can fuse into its epilogue, and leaky ReLU.
#include "ops/activation.hpp"

#include "ops/elementwise.hpp"

namespace wick {
namespace {

struct Formulas {
  Formula forward;
  Formula backward;
  bool saves_output;
};

Formulas formulas_of(Activation activation) {
  switch (activation) {
    case Activation::ReLU: return {Formula::Relu, Formula::ReluGrad, true};
    case Activation::GELU: return {Formula::Gelu, Formula::GeluGrad, false};
    case Activation::GELUTanh: return {Formula::GeluTanh, Formula::GeluTanhGrad, false};
    case Activation::SiLU: return {Formula::Silu, Formula::SiluGrad, false};
    case Activation::Tanh: return {Formula::Tanh, Formula::TanhGrad, true};
    case Activation::Sigmoid: return {Formula::Sigmoid, Formula::SigmoidGrad, true};
    case Activation::ReLU6: return {Formula::Relu6, Formula::Relu6Grad, false};
    case Activation::Hardswish: return {Formula::HardSwish, Formula::HardSwishGrad, false};
    case Activation::Hardsigmoid: return {Formula::HardSigmoid, Formula::HardSigmoidGrad, false};
    default:
      fail(ErrorKind::Value, "{} is not the code of an activation", static_cast<int>(activation));
  }
}

/// Computes what the fused backward kernel does, from ops that can be differentiated again.
Tensor composed_gradient(const Tensor& grad, const Tensor& saved, Activation activation) {
  using kernel::kGeluCubic, kernel::kGeluScale, kernel::kInverseSqrt2, kernel::kNormalPeak;
  const Tensor& x = saved;
  const Tensor& y = saved;
  switch (activation) {
    case Activation::ReLU: return where(y <= 0, 0, grad);
    case Activation::Tanh: return grad * conj(1 - y * y);
    case Activation::Sigmoid: return grad * conj((1 - y) * y);
    case Activation::SiLU: return grad * conj(sigmoid(x) * (1 + x * sigmoid(-x)));
    case Activation::GELU:
      return grad * (0.5 * (1 + erf(x * kInverseSqrt2)) + kNormalPeak * x * exp(-0.5 * x * x));
    case Activation::ReLU6: return where(logical_and(x > 0, x < 6), grad, 0);
    case Activation::Hardswish: return grad * where(abs(x) < 3, x / 3 + 0.5, x > 0);
    case Activation::Hardsigmoid: return where(abs(x) < 3, grad / 6, 0);
    default: break;
  }
  const Tensor gate = tanh(kGeluScale * (x + kGeluCubic * x * x * x));
  const Tensor inner_slope = kGeluScale * (1 + 3 * kGeluCubic * x * x);
  return grad * 0.5 * (1 + gate + x * (1 - gate * gate) * inner_slope);
}

Tensor leaky_relu_to(const Tensor& out, const Tensor& x, double slope) {
  const auto derivative = [slope](const Tensor& x) { return where(x > 0, ones_like(x), slope); };
  return map_with_gradient(out, {Formula::LeakyRelu, Formula::LeakyReluGrad}, x, derivative, slope);
}

}  // namespace

Tensor activate(const Tensor& out, const Tensor& x, Activation activation) {
  if (activation == Activation::None) return x;
  const Formulas formulas = formulas_of(activation);
  const bool promotes = activation == Activation::Tanh || activation == Activation::Sigmoid;
  Tensor y = map(out, formulas.forward, promotes ? at_least_float(x.dtype()) : x.dtype(), {x});
  record(y, {x}, save(formulas.saves_output ? y : x),
         [activation](const Tensor& grad, const Tensor& saved) {
           return incoming_gradient(grad, saved, activation);
         });
  return y;
}

Tensor activation_gradient(const Tensor& grad, const Tensor& saved, Activation activation) {
  if (activation == Activation::None) return grad;
  if (is_recorded({grad, saved})) return composed_gradient(grad, saved, activation);
  return map(kNoTensor, formulas_of(activation).backward, {grad, saved});
}

Tensor incoming_gradient(const Tensor& grad, const Tensor& saved, Activation activation) {
  if (activation == Activation::None || is_recorded({grad, saved}) || !is_private(grad) ||
      grad.dtype() != saved.dtype()) {
    return activation_gradient(grad, saved, activation);
  }
  return map(grad, formulas_of(activation).backward, {grad, saved});
}

bool can_fuse(Activation activation, bool recorded) {
  return activation == Activation::None || !recorded || formulas_of(activation).saves_output;
}

kernel::Epilogue epilogue_of(Activation activation) {
  if (activation == Activation::None) return std::nullopt;
  return formulas_of(activation).forward;
}

WICK_UNARY_OP(relu, Nothing) {
  refuse_bool(x.dtype());
  return activate(out, x, Activation::ReLU);
}

WICK_UNARY_OP(silu, Inputs) { return activate(out, x, Activation::SiLU); }

WICK_UNARY_OP(relu6, Inputs) {
  refuse_bool(x.dtype());
  return activate(out, x, Activation::ReLU6);
}

WICK_UNARY_OP(hardswish, Inputs) { return activate(out, x, Activation::Hardswish); }
WICK_UNARY_OP(hardsigmoid, Inputs) { return activate(out, x, Activation::Hardsigmoid); }

Tensor gelu(const Tensor& x, const GeluOptions& options) {
  const Op op("gelu");
  return activate(
      kNoTensor, x,
      options.approximate == Approximate::Tanh ? Activation::GELUTanh : Activation::GELU);
}

Tensor leaky_relu(const Tensor& x, const LeakyReluOptions& options) {
  const Op op("leaky_relu");
  return leaky_relu_to(kNoTensor, x, options.negative_slope);
}

Tensor leaky_relu_(const Tensor& x, const LeakyReluOptions& options) {
  const Op op("leaky_relu_");
  const auto apply = [&](const Tensor& out, const Tensor& input) {
    return leaky_relu_to(out, input, options.negative_slope);
  };
  return in_place(Keeps::Inputs, apply, x);
}

}  // namespace wick
