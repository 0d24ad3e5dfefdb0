// Per-channel parameters, for the ops whose input is [N, C, ...].
#pragma once

#include "ops/positions.hpp"

namespace wick {

/// Reshapes one value for each channel so that it broadcasts against `x`.
inline Tensor by_channel(const Tensor& values, const Tensor& x) {
  return lying_along(values, 1, x.dim());
}

Tensor scale_and_shift(const Tensor& x, const OptionalTensor& weight, const OptionalTensor& bias);

/// Checks an optional tensor of one value for each channel, and makes it contiguous.
Tensor channel_values(const OptionalTensor& values, const Tensor& x, const char* name);

/// Throws unless a norm's parameter has the input's dtype, or float32 for an input of half floats.
void check_parameter_dtype(const Tensor& values, const Tensor& x, const char* name);

}  // namespace wick
