// Gradient clipping.
#pragma once

#include <wick/tensor.hpp>

#include <vector>

namespace wick::optim {

/// The options of `clip_grad_norm_`.
struct ClipGradNormOptions {
  /// The order of the norm: any positive number, or infinity.
  double norm_type = 2;
  /// Makes an infinite or NaN norm an error, which leaves the gradients unchanged. The check
  /// synchronises with the device.
  bool error_if_nonfinite = false;
};

/// Scales the gradients down so that their total norm, taken as one vector, is at most `max_norm`.
/// It returns the total norm before clipping.
WICK_API Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                                const ClipGradNormOptions& options = {});

/// Clamps each element of the gradients to `[-clip_value, clip_value]`.
WICK_API void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value);

}  // namespace wick::optim
