// What the norms of [N, C, ...] share.
#pragma once

#include "ops/positions.hpp"

namespace wick {

/// A value for each channel, shaped to broadcast against `x`.
inline Tensor by_channel(const Tensor& values, const Tensor& x) {
  return lying_along(values, 1, x.dim());
}

Tensor scale_and_shift(const Tensor& x, const OptionalTensor& weight, const OptionalTensor& bias);

/// Checks an optional value for each channel, and packs it.
Tensor channel_values(const OptionalTensor& values, const Tensor& x, const char* name);

/// A norm's parameter has the dtype of the input. Beside half floats it may be float32.
void check_parameter_dtype(const Tensor& values, const Tensor& x, const char* name);

}  // namespace wick
