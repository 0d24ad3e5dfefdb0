// Ops on tensors in affine quantization, as ONNX has them: an 8-bit level q stands for
// scale * (q - zero_point). They run on the CPU, and have no gradient.
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

#include <cstdint>
#include <limits>
#include <optional>

namespace wick::affine {

constexpr bool has_8_bits(DType dtype) { return dtype == DType::UInt8 || dtype == DType::Int8; }

/// One scale, which must be positive and finite, and one zero point for a whole tensor.
struct Grid {
  DType dtype = DType::UInt8;
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// A tensor of uint8 or int8, which has its grid's dtype.
struct Levels {
  Tensor values;
  Grid grid = {};
};

/// Rounds a float32 tensor to a grid, with ties to even, and saturates.
Tensor quantize(const Tensor& x, Grid grid);
Tensor dequantize(const Levels& x);

struct Requantization {
  Grid grid;
  /// It is added first, with broadcasting, if its values are defined.
  Levels addend = {};
  /// The sum is clamped to these before it is rounded.
  float lowest = -std::numeric_limits<float>::infinity();
  float highest = std::numeric_limits<float>::infinity();
};

Tensor requantize(const Levels& x, const Requantization& to);

/// The second factor of a product.
struct Weights {
  Tensor values;
  /// Each has one value, or one for each output channel.
  OptionalTensor scales = {};
  OptionalTensor zero_points = {};
  /// They will be used again, so they are worth prepacking.
  bool are_stored = false;
};

struct ProductOptions {
  /// The result's dtype is int32 for the exact sums, float32, or that of an 8-bit grid.
  Grid result = {DType::Int32};
  /// One for each output channel. In int32 it is added to the sums, and in float32 after scaling.
  OptionalTensor bias = {};
  /// These two apply to a float32 result.
  OptionalTensor residual = {};
  Activation activation = Activation::None;
  /// This applies to an 8-bit result.
  std::optional<Requantization> then = {};
};

/// Multiplies matrices, or batches of them that broadcast.
Tensor matmul(const Levels& a, const Weights& b, const ProductOptions& options);

/// Each list has an entry for the height, and one for the width.
struct Convolution {
  Shape stride;
  /// The padding at the start. That at the end is whatever `output_size` needs.
  Shape padding;
  Shape dilation;
  Shape output_size;
  std::int64_t groups = 1;
};

/// The padding has the value 0, which is the input's zero point. The result is channels-last.
Tensor conv2d(const Levels& x, const Weights& weight, const Convolution& convolution,
              const ProductOptions& options);

}  // namespace wick::affine
