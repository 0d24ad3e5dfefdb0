// Launches the 2-d convolution kernel, on batches of floats that the caller has checked.
#pragma once

#include "ops/window.hpp"

namespace wick {

/// Reads only the groups and the epilogue (bias, residual and activation) from `options`. `scale`
/// is as for `scaled_conv2d`.
Tensor convolve_images(const Tensor& x, const Tensor& weight, const Windows& windows,
                       const ConvOptions& options, const OptionalTensor& scale = {});

/// Runs `conv2d`, and multiplies each output channel by its entry in the contiguous `scale` before
/// the bias is added. No input may be recorded, and the device must support that epilogue.
Tensor scaled_conv2d(const Tensor& x, const Tensor& weight, const Tensor& scale,
                     const ConvOptions& options);

/// The transposed convolution, whose result has `shape`.
Tensor convolve_images_transposed(const Tensor& x, const Tensor& weight, const Windows& windows,
                                  int64_t groups, const Shape& shape, const OptionalTensor& bias);

}  // namespace wick
