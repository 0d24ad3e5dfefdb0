// A convolution, described in the terms of cuDNN's graph API.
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

/// A cross-correlation of x with w that gives y. Forward writes y. Each backward pass reads dy in
/// place of y, and writes a gradient in place of x or w.
struct Convolution {
  /// Everything that the choice of an algorithm depends on. It is the key of the plan cache.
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

/// The dense channels-last (NHWC) layout. cuDNN infers the layout from the strides, so even
/// dimensions of size 1 get their regular strides.
inline TensorLayout channels_last_layout(Sizes sizes, const void* data) {
  // No cuDNN engine needs more alignment than this.
  constexpr int kFullAlignment = 32;
  const int64_t channels = sizes[1];
  return {{sizes[0], channels, sizes[2], sizes[3]},
          {sizes[2] * sizes[3] * channels, 1, sizes[3] * channels, channels},
          alignment_of(data, kFullAlignment)};
}

}  // namespace wick::gpu
