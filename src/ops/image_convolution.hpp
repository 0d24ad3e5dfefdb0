// The convolution kernel, on checked batches of floating images.
#pragma once

#include "ops/window.hpp"

namespace wick {

/// Of the options, it takes the groups and what is fused.
Tensor convolve_images(const Tensor& x, const Tensor& weight, const Windows& windows,
                       const ConvOptions& options);

/// The transposed convolution, with a result of that shape.
Tensor spread_images(const Tensor& x, const Tensor& weight, const Windows& windows, int64_t groups,
                     const Shape& shape);

}  // namespace wick
