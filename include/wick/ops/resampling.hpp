// Resampling
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The interpolation method. `Linear`, `Bilinear` and `Trilinear` are for 1, 2 and 3 spatial
/// dimensions, and `Bicubic` and `Lanczos` for 2. `NearestExact` measures from the centres of
/// pixels, and `Area` is adaptive average pooling.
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

/// How `grid_sample` treats coordinates outside the input.
enum class GridPadding : std::uint8_t { Zeros = 0, Border = 1, Reflection = 2 };

struct InterpolateOptions {
  /// The output size: one number for all spatial dimensions, or one for each. Give either this or
  /// `scale_factor`.
  Ints size = {};
  /// Multiplies each spatial size, in place of `size`.
  Floats scale_factor = {};
  /// The method of interpolation.
  Interpolation mode = Interpolation::Nearest;
  /// Lines up the centres of the corner pixels, not their outer edges.
  bool align_corners = false;
  /// Maps coordinates by the ratio of the output size to the input size, not by `scale_factor`.
  bool recompute_scale_factor = false;
  /// Widens the filter when downsampling. It is optional for `Bilinear` and `Bicubic`, and required
  /// for `Lanczos`.
  bool antialias = false;
};

struct GridSampleOptions {
  /// `Bilinear`, `Nearest` or `Bicubic`. For a volume, `Bilinear` means trilinear.
  Interpolation mode = Interpolation::Bilinear;
  /// What is sampled outside the input.
  GridPadding padding_mode = GridPadding::Zeros;
  /// Whether -1 and 1 are the centres of the corner pixels, not their outer edges.
  bool align_corners = false;
};

/// Resizes the 1 to 3 spatial dimensions of [N, C, ...], which holds floats or uint8.
WICK_OP(interpolate, gpu_float32)
Tensor interpolate(const Tensor& x, const InterpolateOptions& options = {});

/// Samples [N, C, H, W] at the points of a grid [N, H', W', 2], or a volume at [N, D', H', W', 3].
/// A point lists its width coordinate first, and coordinates are normalised to [-1, 1].
WICK_OP(grid_sample, float32)
Tensor grid_sample(const Tensor& x, const Tensor& grid, const GridSampleOptions& options = {});

}  // namespace wick
