// Normalization
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct BatchNormOptions {
  /// Multiplies the normalised values.
  OptionalTensor weight = {};
  /// Added after the normalisation.
  OptionalTensor bias = {};
  /// Normalises with the batch's statistics, and updates the running statistics.
  bool training = false;
  double momentum = 0.1;
  double eps = 1e-5;
  Activation activation = Activation::None;
};

struct LayerNormOptions {
  /// Multiplies the normalised values.
  OptionalTensor weight = {};
  /// Added after the normalisation.
  OptionalTensor bias = {};
  double eps = 1e-5;
};

struct RmsNormOptions {
  /// Multiplies the normalised values.
  OptionalTensor weight = {};
  /// Added to the mean square. The default is the machine epsilon of the dtype that the op computes
  /// in.
  std::optional<double> eps = {};
};

struct GroupNormOptions {
  /// Multiplies the normalised values.
  OptionalTensor weight = {};
  /// Added after the normalisation.
  OptionalTensor bias = {};
  double eps = 1e-5;
};

struct InstanceNormOptions {
  /// The running mean of each channel, which is updated in place.
  OptionalTensor running_mean = {};
  /// The running variance of each channel, which is updated in place.
  OptionalTensor running_var = {};
  /// Multiplies the normalised values.
  OptionalTensor weight = {};
  /// Added after the normalisation.
  OptionalTensor bias = {};
  /// Normalises with the input's statistics, and updates any running statistics.
  bool use_input_stats = true;
  double momentum = 0.1;
  double eps = 1e-5;
};

struct LocalResponseOptions {
  /// Multiplies the mean square.
  double alpha = 1e-4;
  /// The divisor's exponent.
  double beta = 0.75;
  /// Added to the scaled mean square.
  double k = 1;
};

/// Normalises each channel of [N, C, ...], then applies the weight, the bias and the activation. In
/// training, the running statistics may be omitted.
WICK_OP(batch_norm, keep)
Tensor batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                  const OptionalTensor& running_var, const BatchNormOptions& options = {});

/// Normalises over the last dimensions, whose sizes are `normalized_shape`, then scales and shifts.
WICK_OP(layer_norm, gpu_float32)
Tensor layer_norm(const Tensor& x, const Ints& normalized_shape,
                  const LayerNormOptions& options = {});

/// Divides by the root mean square over the last dimensions, then scales.
WICK_OP(rms_norm, gpu_float32)
Tensor rms_norm(const Tensor& x, const Ints& normalized_shape, const RmsNormOptions& options = {});

/// Normalises each group of channels in each sample of [N, C, ...], then scales and shifts by
/// channel.
WICK_OP(group_norm, gpu_float32)
Tensor group_norm(const Tensor& x, std::int64_t num_groups, const GroupNormOptions& options = {});

/// Normalises each channel in each sample of [N, C, ...], then scales and shifts by channel.
WICK_OP(instance_norm, keep)
Tensor instance_norm(const Tensor& x, const InstanceNormOptions& options = {});

/// Divides each element of [N, C, ...] by a power of the mean square over `size` neighbouring
/// channels: `pow(k + alpha * mean, beta)`.
WICK_OP(local_response_norm, keep)
Tensor local_response_norm(const Tensor& x, std::int64_t size,
                           const LocalResponseOptions& options = {});

}  // namespace wick
