// Folds an inference-mode batch norm into the convolution before it.
#pragma once

#include <wick/ops/convolution.hpp>
#include <wick/ops/normalization.hpp>

namespace wick {

/// Runs `conv2d` in one pass, with the norm applied between the bias and the residual. It returns
/// an undefined tensor for any case that it cannot fuse, so that the separate ops run or report the
/// error.
Tensor folded_conv2d(const Tensor& x, const Tensor& weight, ConvOptions conv, const Tensor& mean,
                     const Tensor& variance, const BatchNormOptions& norm);

}  // namespace wick
