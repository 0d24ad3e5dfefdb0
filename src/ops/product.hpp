#pragma once

#include "ops/op.hpp"

namespace wick {

/// Computes `linear(activation(x), weight, {bias})`, for an activation whose gradient needs its
/// input. Backward recomputes the activation, so `x` is saved and the activation's output is not.
Tensor activated_linear(const Tensor& x, Activation activation, const Tensor& weight,
                        const OptionalTensor& bias);

}  // namespace wick
