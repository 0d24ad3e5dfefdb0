// Normalization
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct BatchNormOptions {
  OptionalTensor weight = {};
  OptionalTensor bias = {};
  /// Uses the batch's statistics, and moves the running ones toward them.
  bool training = false;
  double momentum = 0.1;
  double eps = 1e-5;
  Activation activation = Activation::None;
};

/// Normalises each channel of [N, C, ...], then scales, shifts and activates it. In training, the
/// running statistics may be undefined.
WICK_OP(batch_norm, keep)
Tensor batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                  const OptionalTensor& running_var, const BatchNormOptions& options = {});

}  // namespace wick
