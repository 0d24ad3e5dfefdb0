#include "models/transformer/parts.hpp"

namespace wick::models {

Tensor activated(const Tensor& x, Activation activation) {
  switch (activation) {
    case Activation::ReLU: return relu(x);
    case Activation::GELU: return gelu(x);
    case Activation::GELUTanh: return gelu(x, {Approximate::Tanh});
    case Activation::SiLU: return silu(x);
    case Activation::Tanh: return tanh(x);
    case Activation::Sigmoid: return sigmoid(x);
    case Activation::ReLU6: return relu6(x);
    case Activation::Hardswish: return hardswish(x);
    case Activation::Hardsigmoid: return hardsigmoid(x);
    case Activation::None: break;
  }
  return x;
}

}  // namespace wick::models
