#pragma once

#include <wick/nn/convolution.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/nn/pooling.hpp>

#include <typeinfo>

#include "ops/batch_norm.hpp"

namespace wick::nn {

/// Returns the layer if it is safe to fuse as an `L`: it is not a subclass, and has no hook that
/// must see its output. Otherwise it returns null.
template <class L>
const L* plain(const Layer& layer) {
  return typeid(layer) == typeid(L) && !layer.has_forward_hooks() ? static_cast<const L*>(&layer)
                                                                  : nullptr;
}

}  // namespace wick::nn

namespace wick::detail {

/// The fused ops that span several layers, and so need access to each layer's private settings.
struct Fusion {
  /// `pool(activation(norm(x)))`, where the pool may be null.
  static Tensor normalize(const nn::BatchNormBase& norm, const Tensor& x, Activation activation,
                          const nn::MaxPool2d* pool);

  /// Computes `activation(second(first(x)) + residual)` if the layers are a convolution and a batch
  /// norm that can be folded into it. Otherwise it returns an undefined tensor.
  static Tensor fold(const nn::Layer& first, const nn::Layer& second, const Tensor& x,
                     Activation activation, const OptionalTensor& residual);
};

}  // namespace wick::detail
