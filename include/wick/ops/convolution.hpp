// Convolution
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct ConvOptions {
  OptionalTensor bias = {};
  Ints stride = 1;
  Ints padding = 0;
  Ints dilation = 1;
  std::int64_t groups = 1;
  /// Added before the activation. It has the result's shape.
  OptionalTensor residual = {};
  Activation activation = Activation::None;
};

/// Correlates [N, C, H, W] or [C, H, W] with a weight of [out, C / groups, kH, kW]. The result's
/// strides are channels-last, whatever the input's.
WICK_OP(conv2d, lower)
Tensor conv2d(const Tensor& x, const Tensor& weight, const ConvOptions& options = {});

}  // namespace wick
