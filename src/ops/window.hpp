// The sliding windows that convolution and pooling share. Their kernels have two spatial axes, and
// other ranks are composed from those.
#pragma once

#include <vector>

#include "ops/positions.hpp"

namespace wick {

/// Has one window for each spatial axis.
using Windows = std::vector<kernel::Window>;

/// Expands an argument to one value for each axis. A value below `least` is an error.
Shape per_axis(const Ints& values, int64_t axes, const char* name, int64_t least);

Windows windows_of(int64_t axes, const Ints& size, const Ints& stride, const Ints& padding,
                   const Ints& dilation);

/// The number of input elements from a window's first tap to its last, with dilation.
int64_t span_of(const kernel::Window& window);

/// The output shape, [N, channels, ...], for a batch of the shape `input`. It is an error if no
/// window fits.
Shape windowed_shape(const Shape& input, int64_t channels, const Windows& windows, bool ceil_mode);

/// The view of what one tap of each of `count` windows reads, along a padded dimension 2.
Tensor under_tap(const Tensor& x, const kernel::Window& window, int64_t tap, int64_t count);

/// Allocates a channels-last tensor with the dtype and device of `like`.
Tensor allocate_images(const Shape& shape, const Tensor& like);

/// Adds a batch dimension if `x` has none. Throws unless `x` is [N, C, ...] or [C, ...], where only
/// N may be 0.
Tensor as_batch(const Tensor& x, int64_t axes);

/// Removes the batch dimension from the result `y` if the input `x` had none.
inline Tensor batched_as(const Tensor& y, const Tensor& x) {
  return y.dim() == x.dim() ? y : squeeze(y, 0);
}

/// Reshapes [N, C, D, ...] to [N * D, C, ...]. `depth_from_batch` is the inverse.
Tensor depth_into_batch(const Tensor& x);
Tensor depth_from_batch(const Tensor& x, int64_t batch, int64_t depth);

}  // namespace wick
