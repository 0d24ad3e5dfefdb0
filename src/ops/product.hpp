#pragma once

#include "ops/op.hpp"

namespace wick {

/// `linear(activation(x), weight, {bias})`, for an activation whose gradient needs its input.
/// Backward computes the activation again, so only `x` is held until then.
Tensor activated_linear(const Tensor& x, Activation activation, const Tensor& weight,
                        const OptionalTensor& bias);

}  // namespace wick
