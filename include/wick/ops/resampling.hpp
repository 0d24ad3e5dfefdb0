// Resampling
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How values between samples are found. `Linear`, `Bilinear` and `Trilinear` are for 1, 2 and 3
/// spatial dimensions, and `Bicubic` and `Lanczos` for 2. `NearestExact` measures from the centres
/// of pixels, and `Area` is adaptive average pooling.
enum class Interpolation : std::uint8_t {
  Nearest = 0,
  NearestExact = 1,
  Linear = 2,
  Bilinear = 3,
  Trilinear = 4,
  Bicubic = 5,
  Area = 6,
  Lanczos = 7
};

/// What `grid_sample` finds outside the input.
enum class GridPadding : std::uint8_t { Zeros = 0, Border = 1, Reflection = 2 };

struct InterpolateOptions {
  /// One for all spatial dimensions, or one for each. Give either this or `scale_factor`.
  Ints size = {};
  Floats scale_factor = {};
  Interpolation mode = Interpolation::Nearest;
  /// Lines up the centres of the corner pixels, not their outer edges.
  bool align_corners = false;
  /// Samples by the ratio of the sizes, not by `scale_factor`.
  bool recompute_scale_factor = false;
  /// Widens the filter when shrinking. `Bilinear` and `Bicubic` may have it, and `Lanczos` must.
  bool antialias = false;
};

struct GridSampleOptions {
  /// `Bilinear`, in 3 dimensions too, `Nearest` or `Bicubic`.
  Interpolation mode = Interpolation::Bilinear;
  GridPadding padding_mode = GridPadding::Zeros;
  /// Whether -1 and 1 are the centres of the corner pixels, not their outer edges.
  bool align_corners = false;
};

/// Resizes the 1 to 3 spatial dimensions of [N, C, ...], which holds floats or uint8.
WICK_OP(interpolate, gpu_float32)
Tensor interpolate(const Tensor& x, const InterpolateOptions& options = {});

/// Samples [N, C, H, W] at the points [N, H', W', 2], or a volume at [N, D', H', W', 3]. A point
/// starts with its place along the width, and each place runs from -1 to 1.
WICK_OP(grid_sample, float32)
Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options = {});

}  // namespace wick
