// A batch norm that has its statistics, inside the convolution before it.
#pragma once

#include <wick/ops/convolution.hpp>
#include <wick/ops/normalization.hpp>

namespace wick {

/// `conv2d`, with the norm between the bias and the residual, in one pass. It is undefined for
/// whatever is unusual, so that the plain ops can do it, or say what is wrong with it.
Tensor folded_conv2d(const Tensor& x, const Tensor& weight, ConvOptions conv, const Tensor& mean,
                     const Tensor& variance, const BatchNormOptions& norm);

}  // namespace wick
