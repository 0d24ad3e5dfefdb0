// What convolution and pooling share. The kernels have two spatial axes, and other counts are
// composed from them.
#pragma once

#include <vector>

#include "ops/positions.hpp"

namespace wick {

/// One for each spatial axis.
using Windows = std::vector<kernel::Window>;

/// An argument for each of the axes, from one value or from one for each, none below `least`.
Shape per_axis(const Ints& values, int64_t axes, const char* name, int64_t least);

Windows windows_of(int64_t axes, const Ints& size, const Ints& stride, const Ints& padding,
                   const Ints& dilation);

/// From a window's first element to its last.
int64_t span_of(const kernel::Window& window);

/// [N, channels, ...] for windows over a batch of that shape. It is an error if none fits.
Shape windowed_shape(const Shape& input, int64_t channels, const Windows& windows, bool ceil_mode);

/// Channels-last, with the dtype and device of `like`.
Tensor allocate_images(const Shape& shape, const Tensor& like);

/// `x` as a batch. It throws unless that is [N, C, ...] or [C, ...], in which only N may be 0.
Tensor as_batch(const Tensor& x, int64_t axes);

/// A result without its batch dimension, if `x` had none.
inline Tensor batched_as(const Tensor& y, const Tensor& x) {
  return y.dim() == x.dim() ? y : squeeze(y, 0);
}

/// [N, C, D, ...] as [N * D, C, ...], and back.
Tensor depth_into_batch(const Tensor& x);
Tensor depth_from_batch(const Tensor& x, int64_t batch, int64_t depth);

}  // namespace wick
