// What convolution and pooling share.
#pragma once

#include <array>

#include "ops/op.hpp"

namespace wick {

using Windows = std::array<kernel::Window, 2>;

/// An argument for each of the two axes, from one value or two, none below `least`.
std::array<int64_t, 2> per_axis(const Ints& values, const char* name, int64_t least);

Windows windows_of(const Ints& size, const Ints& stride, const Ints& padding, const Ints& dilation);

/// [N, channels, H', W'] for windows over `x`. It is an error if none fits.
Shape windowed_shape(const Tensor& x, int64_t channels, const Windows& windows, bool ceil_mode);

/// Channels-last, with the dtype and device of `like`.
Tensor allocate_images(const Shape& shape, const Tensor& like);

/// Throws unless `x` is [N, C, H, W] or [C, H, W] of floats, in which only N may be 0.
void check_images(const Tensor& x);

}  // namespace wick
