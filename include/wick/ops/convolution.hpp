// Convolution
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct ConvOptions {
  /// Added to each output channel.
  OptionalTensor bias = {};
  Ints stride = 1;
  Ints padding = 0;
  Ints dilation = 1;
  std::int64_t groups = 1;
  /// Added to the result before the activation. It must have the result's shape.
  OptionalTensor residual = {};
  Activation activation = Activation::None;
  /// PyTorch's `padding="same"`: pads so that the result has the input's size. The stride must
  /// be 1.
  bool same_padding = false;
};

struct ConvTransposeOptions {
  /// Added to each output channel.
  OptionalTensor bias = {};
  Ints stride = 1;
  /// How much is cut from both ends of each axis of the result.
  Ints padding = 0;
  /// Extra size at the end of each spatial dimension of the result.
  Ints output_padding = 0;
  std::int64_t groups = 1;
  Ints dilation = 1;
};

/// The convolution (cross-correlation) of [N, C, L] or [C, L] with a weight of
/// [out, C / groups, k].
WICK_OP(conv1d, lower)
Tensor conv1d(const Tensor& x, const Tensor& weight, const ConvOptions& options = {});

/// The convolution (cross-correlation) of [N, C, H, W] or [C, H, W] with a weight of
/// [out, C / groups, kH, kW]. The result's memory format is always channels-last.
WICK_OP(conv2d, lower)
Tensor conv2d(const Tensor& x, const Tensor& weight, const ConvOptions& options = {});

/// The convolution (cross-correlation) of [N, C, D, H, W] or [C, D, H, W] with a weight of
/// [out, C / groups, kD, kH, kW]. The result's memory format is always channels-last.
WICK_OP(conv3d, lower)
Tensor conv3d(const Tensor& x, const Tensor& weight, const ConvOptions& options = {});

/// The transposed convolution, which is the gradient of `conv1d` with respect to its input. The
/// weight is [C, out / groups, k].
WICK_OP(conv_transpose1d, lower)
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight,
                        const ConvTransposeOptions& options = {});

/// The transposed convolution, which is the gradient of `conv2d` with respect to its input. The
/// weight is [C, out / groups, kH, kW].
WICK_OP(conv_transpose2d, lower)
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight,
                        const ConvTransposeOptions& options = {});

/// The transposed convolution, which is the gradient of `conv3d` with respect to its input. The
/// weight is [C, out / groups, kD, kH, kW].
WICK_OP(conv_transpose3d, lower)
Tensor conv_transpose3d(const Tensor& x, const Tensor& weight,
                        const ConvTransposeOptions& options = {});

}  // namespace wick
