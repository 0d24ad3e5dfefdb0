#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// With "wick.flatten", the axis and all after it count as one, as they did before set 13.
template <Tensor (*op)(const Tensor&, int64_t)>
Tensor along_rows(const Call& c) {
  const Tensor x = c[0];
  const int64_t axis = c.axis(-1);
  if (!c.flag("wick.flatten") || axis == x.dim() - 1) return op(x, axis);
  return op(x.flatten(axis), axis).reshape(x.shape());
}

Tensor soft(const Tensor& x, int64_t axis) { return softmax(x, axis); }
Tensor hard(const Tensor& x, int64_t axis) {
  if (x.numel() == 0) return x;
  return scatter(zeros_like(x), axis, argmax(x, axis, true), 1);
}

Tensor exact_or_tanh_gelu(const Call& c) {
  const bool by_tanh = c.word("approximate", "none") == "tanh";
  return gelu(c[0], {by_tanh ? Approximate::Tanh : Approximate::None});
}

Tensor hard_sigmoid(const Call& c) {
  const double alpha = c.real("alpha", 0.2);
  const double beta = c.real("beta", 0.5);
  if (alpha == 1.0F / 6 && beta == 0.5) return hardsigmoid(c[0]);
  return clamp(c[0] * alpha + beta, 0, 1);
}

Tensor scaled_elu(const Call& c) {
  return elu(c[0], {c.real("alpha", 1.6732632423543772)}) * c.real("gamma", 1.0507009873554805);
}

Tensor shrink(const Call& c) {
  const Tensor x = as_float(c[0]);
  const double bias = c.real("bias", 0);
  const double lambda = c.real("lambd", 0.5);
  return typed_like(where(x < -lambda, x + bias, where(x > lambda, x - bias, 0)), c[0]);
}

Tensor swish(const Call& c) {
  const double alpha = c.real("alpha", 1);
  return alpha == 1 ? silu(c[0]) : c[0] * sigmoid(c[0] * alpha);
}

Tensor gelu_gated(const Call& c) { return exact_or_tanh_gelu(c) * c[1]; }
Tensor swish_gated(const Call& c) { return swish(c) * c[1]; }

}  // namespace

Operators activation_operators() {
  return folding({
      {"Celu", 1, "alpha", [](const Call& c) { return celu(c[0], {c.real("alpha", 1)}); }},
      {"Elu", 1, "alpha", [](const Call& c) { return elu(c[0], {c.real("alpha", 1)}); }},
      {"Gelu", 1, "approximate=none|tanh", exact_or_tanh_gelu},
      {"GeGLU", 2, "approximate=none|tanh", in_float32<gelu_gated>},
      {"HardSigmoid", 1, "alpha beta", in_float32<hard_sigmoid>},
      {"HardSwish", 1, "", [](const Call& c) { return hardswish(c[0]); }},
      {"LeakyRelu", 1, "alpha",
       [](const Call& c) { return leaky_relu(c[0], {c.real("alpha", 0.01)}); }},
      {"Mish", 1, "", [](const Call& c) { return mish(c[0]); }},
      {"PRelu", 2, "", [](const Call& c) { return where(c[0] > 0, c[0], c[0] * c[1]); }},
      {"Relu", 1, "", [](const Call& c) { return relu(c[0]); }},
      {"Selu", 1, "alpha gamma", in_float32<scaled_elu>},
      {"Shrink", 1, "bias lambd", in_float32<shrink>},
      {"Sigmoid", 1, "", [](const Call& c) { return sigmoid(c[0]); }},
      {"Softplus", 1, "", [](const Call& c) { return softplus(c[0]); }},
      {"Softsign", 1, "", [](const Call& c) { return softsign(c[0]); }},
      {"Swish", 1, "alpha", in_float32<swish>},
      {"SwiGLU", 2, "alpha", in_float32<swish_gated>},
      {"Tanh", 1, "", [](const Call& c) { return tanh(c[0]); }},
      {"ThresholdedRelu", 1, "alpha",
       [](const Call& c) { return where(c[0] > c.real("alpha", 1), c[0], 0); }},
      {"Softmax", 1, "axis wick.flatten", along_rows<soft>},
      {"LogSoftmax", 1, "axis wick.flatten", along_rows<log_probabilities>},
      {"Hardmax", 1, "axis wick.flatten", along_rows<hard>},
  });
}

}  // namespace wick::onnx
