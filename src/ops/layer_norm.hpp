// The normalization of rows, from which group norm is composed where it has no kernel.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// Normalizes along the last dimension, with the fused kernel.
Tensor normalized_rows(const Tensor& input, const OptionalTensor& weight,
                       const OptionalTensor& bias, const kernel::LayerNorm& norm);

/// Computes what the fused backward kernel does, from ops that can be differentiated again.
Gradients composed_layer_norm_gradients(const Tensor& grad, const Tensor& input,
                                        const OptionalTensor& weight,
                                        const kernel::LayerNorm& norm);

}  // namespace wick
