// The convolution kernel, on checked batches of floating images.
#pragma once

#include "ops/window.hpp"

namespace wick {

/// Of the options, it takes the groups and what is fused. A scale is as for `scaled_conv2d`.
Tensor convolve_images(const Tensor& x, const Tensor& weight, const Windows& windows,
                       const ConvOptions& options, const OptionalTensor& scale = {});

/// `conv2d`, with each channel's sums times its contiguous `scale`, before the bias. Nothing may be
/// recorded, and the device must run such a kernel.
Tensor scaled_conv2d(const Tensor& x, const Tensor& weight, const Tensor& scale,
                     const ConvOptions& options);

/// The transposed convolution, with a result of that shape.
Tensor convolve_images_transposed(const Tensor& x, const Tensor& weight, const Windows& windows,
                                  int64_t groups, const Shape& shape);

}  // namespace wick
