#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/fused.hpp"

namespace wick::onnx {
namespace {

Tensor general_product(const Call& c) {
  check_rank(c[0], 2, 2, "the first factor");
  check_rank(c[1], 2, 2, "the second factor");
  const Tensor a = c.flag("transA") ? c[0].t() : c[0];
  const Tensor b = c.flag("transB") ? c[1].t() : c[1];
  const double alpha = c.real("alpha", 1);
  const double beta = c.real("beta", 1);
  if (alpha == 1 && beta == 1) return linear(a, b.t(), {c.optional(2)});
  const Tensor y = matmul(a, b) * alpha;
  return typed_like(c.has(2) ? y + c[2] * beta : y, a);
}

/// The weight is a matrix, and the bias a vector with a number for each of its columns.
Tensor fused_linear(const Call& c) {
  const Tensor x = c[kInput];
  const Tensor weight = c.flag("transB") ? c[kWeight] : c[kWeight].t();
  const Tensor residual = c.optional(kResidual);
  if (absorbs(residual, joined({sizes_of(x, 0, x.dim() - 1), {weight.size(0)}}), x.dtype()))
    return linear(x, weight, {c.optional(kBias), residual, activation_of(c)});
  return finished(linear(x, weight, {c.optional(kBias)}), c);
}

Tensor contraction(const Call& c) {
  return typed_like(einsum(c.attribute<std::string>("equation"), c.all()), c[0]);
}

}  // namespace

Tensor finished(Tensor y, const Call& c) {
  if (c.has(kResidual)) y = y + c[kResidual];
  switch (activation_of(c)) {
    case Activation::None: break;
    case Activation::ReLU: return relu(y);
    case Activation::GELU: return gelu(y);
    case Activation::GELUTanh: return gelu(y, {Approximate::Tanh});
    case Activation::SiLU: return silu(y);
    case Activation::Tanh: return tanh(y);
    case Activation::Sigmoid: return sigmoid(y);
  }
  return y;
}

Operators product_operators() {
  return folding({
      {"MatMul", 2, "", [](const Call& c) { return matmul(c[0], c[1]); }},
      {"Gemm", 3, "alpha beta transA transB", general_product},
      {"Einsum", kAnyNumber, "equation", contraction},
      {"FusedLinear", kAnyNumber, "", fused_linear},
  });
}

}  // namespace wick::onnx
