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

  /// `activation(norm(conv(x)) + residual)` with the norm folded in, or undefined if it cannot be.
  static Tensor fold(const nn::Layer& conv, const nn::Layer& norm, const Tensor& x,
                     Activation activation, const OptionalTensor& residual);
};

}  // namespace wick::detail
