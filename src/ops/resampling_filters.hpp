// Where resampling looks, and the weight that it gives to a sample at a distance from there. Both
// are in units of the samples' spacing.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// `x * scale - 0.5`: from a distance to the input's edge, to a place among its pixels' centres. It
/// rounds once, as PyTorch's fused instruction does, since the last bit shows in a large image.
inline Tensor among_centres(const Tensor& x, double scale) {
  return to(to(x, DType::Float64) * scalar_tensor(scale, x.dtype()) - 0.5, x.dtype());
}

/// Keys' cubic filter has the slope `a` at a distance of 1. PyTorch takes Pillow's where it
/// antialiases, and OpenCV's elsewhere.
constexpr double kSharpCubic = -0.75;
constexpr double kSmoothCubic = -0.5;

/// Its piece for distances up to 1, and its piece from 1 to 2.
inline Tensor near_cubic(const Tensor& distance, double a) {
  return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
}

inline Tensor far_cubic(const Tensor& distance, double a) {
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/// For the four samples around a point that lies `fraction` past the second.
inline std::vector<Tensor> cubic_weights(const Tensor& fraction) {
  const Tensor rest = 1 - fraction;
  return {far_cubic(fraction + 1, kSharpCubic), near_cubic(fraction, kSharpCubic),
          near_cubic(rest, kSharpCubic), far_cubic(rest + 1, kSharpCubic)};
}

}  // namespace wick
