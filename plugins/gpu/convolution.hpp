// A convolution in the terms of cuDNN's graph API.
#pragma once

#include <compare>

#include "gpu/staging.hpp"

namespace wick::gpu {

/// cuDNN lists sizes as [N, C, H, W] or [K, C / groups, R, S] in any layout, and takes the number
/// of groups from the two counts of channels.
struct TensorLayout {
  std::array<int64_t, 4> sizes;
  std::array<int64_t, 4> strides;
  /// In bytes.
  int alignment;

  friend auto operator<=>(const TensorLayout&, const TensorLayout&) = default;
};

/// A cross-correlation of x with w that gives y. Each pass writes one of the three, or its
/// gradient.
struct Convolution {
  /// All that the choice of an algorithm depends on.
  struct Problem {
    kernel::Conv::Pass pass;
    DType dtype;
    bool tf32;
    TensorLayout x;
    TensorLayout w;
    TensorLayout y;
    std::array<int64_t, 2> padding;
    std::array<int64_t, 2> stride;
    std::array<int64_t, 2> dilation;

    friend auto operator<=>(const Problem&, const Problem&) = default;
  };

  Problem problem;
  void* x;
  void* w;
  void* y;
};

/// Packed with the channels innermost. cuDNN tells the layout from the strides, so even dimensions
/// of size 1 get the regular ones.
inline TensorLayout channels_last_layout(Sizes sizes, const void* data) {
  // The most that cuDNN's engines ask for.
  constexpr int kFullAlignment = 32;
  const int64_t channels = sizes[1];
  return {{sizes[0], channels, sizes[2], sizes[3]},
          {sizes[2] * sizes[3] * channels, 1, sizes[3] * channels, channels},
          alignment_of(data, kFullAlignment)};
}

}  // namespace wick::gpu
