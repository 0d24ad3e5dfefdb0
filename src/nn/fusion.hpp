#pragma once

#include <wick/nn/convolution.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/nn/pooling.hpp>

#include <typeinfo>

#include "ops/batch_norm.hpp"

namespace wick::nn {

/// The layer if it will do just what an `L` does: no subclass, and no hook to see its result.
template <class L>
const L* plain(const Layer& layer) {
  return typeid(layer) == typeid(L) && !layer.has_forward_hooks() ? static_cast<const L*>(&layer)
                                                                  : nullptr;
}

}  // namespace wick::nn

namespace wick::detail {

/// The passes that take in several layers, and so need the settings of each.
struct Fusion {
  /// `pool(activation(norm(x)))`, where the pool may be null.
  static Tensor normalize(const nn::BatchNormBase& norm, const Tensor& x, Activation activation,
                          const nn::MaxPool2d* pool);

  /// `activation(second(first(x)) + residual)`, if they are a convolution and a norm that can be
  /// folded into it. Otherwise it is undefined.
  static Tensor fold(const nn::Layer& first, const nn::Layer& second, const Tensor& x,
                     Activation activation, const OptionalTensor& residual);
};

}  // namespace wick::detail
