// Source coordinates and filter weights for `interpolate` and `grid_sample`. Coordinates and
// distances are in pixels of the input.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// Computes `x * scale - 0.5`, which turns a distance from the input's edge into a coordinate with
/// pixel centres at the integers. It rounds once, as PyTorch's fused multiply-add does, because the
/// last bit shows in a large image.
inline Tensor among_centres(const Tensor& x, double scale) {
  return to(to(x, DType::Float64) * scalar_tensor(scale, x.dtype()) - 0.5, x.dtype());
}

/// The parameter `a` of Keys' cubic convolution filter, its slope at a distance of 1. PyTorch uses
/// Pillow's -0.5 when it antialiases, and OpenCV's -0.75 otherwise.
constexpr double kSharpCubic = -0.75;
constexpr double kSmoothCubic = -0.5;

/// The cubic filter for distances up to 1. `far_cubic` is the filter from 1 to 2.
inline Tensor near_cubic(const Tensor& distance, double a) {
  return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
}

inline Tensor far_cubic(const Tensor& distance, double a) {
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/// The weights of the four samples around a point that lies `fraction` past the second.
inline std::vector<Tensor> cubic_weights(const Tensor& fraction) {
  const Tensor rest = 1 - fraction;
  return {far_cubic(fraction + 1, kSharpCubic), near_cubic(fraction, kSharpCubic),
          near_cubic(rest, kSharpCubic), far_cubic(rest + 1, kSharpCubic)};
}

}  // namespace wick
