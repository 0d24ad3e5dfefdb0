// The SIMD routines of affine quantization, in which a whole tensor has one scale. They take uint8.
// An int8 operand is read or written with its sign bit flipped, which adds 128 to its levels.
#pragma once

#include <wick/dtype.hpp>

#include <cstddef>
#include <cstdint>

namespace wick::cpu {

/// What to xor an 8-bit dtype's bytes with. It is also what that adds to a zero point.
constexpr std::uint8_t sign_flip(DType dtype) { return dtype == DType::Int8 ? 0x80 : 0; }

/// Rows of bytes, and what to xor them with.
struct ByteRows {
  std::uint8_t* data = nullptr;
  std::uint8_t flip = 0;
  std::int64_t stride = 0;
};

/// The product of some rows of A and one panel of B, over all of K.
struct IntegerTile {
  /// [rows, the panel's width].
  std::int32_t* sums;
  const std::byte* a;
  std::int64_t a_stride;
  std::int64_t rows;
  /// [words, the panel's width, depth].
  const std::int8_t* panel;
  /// The length of a row of A, in 32-bit words.
  std::int64_t words;
  /// How many of the panel's columns are needed.
  std::int64_t columns;
};

/// Some pixels of a depthwise convolution, which has a vector of channels at least.
struct DepthwiseTile {
  /// [pixels, channels].
  std::int32_t* sums;
  /// [pixels, taps]: the input pixel under each tap.
  const std::uint8_t* const* sources;
  std::uint8_t flip;
  /// [taps, channels].
  const std::int32_t* weights;
  std::int64_t pixels;
  std::int64_t taps;
  std::int64_t channels;
};

/// Turns a block of raw sums into results. The exact sum is
/// `sums[m, n] + offsets[n] - zero_points[n] * row_sums[m]`.
struct SumsBlock {
  const std::int32_t* sums;
  std::int64_t sums_stride;
  std::int64_t rows;
  std::int64_t columns;
  /// These have a value for each column, and may be read up to a vector past the last.
  const std::int32_t* offsets;
  const std::int32_t* zero_points = nullptr;
  const float* factors = nullptr;
  const float* bias = nullptr;
  /// Null if all the zero points are 0.
  const std::int32_t* row_sums = nullptr;
  std::byte* results = nullptr;
  std::int64_t results_stride = 0;
  DType dtype = DType::Int32;
  std::int32_t results_zero_point = 0;
};

/// Levels are clamped to this range before they are rounded.
struct LevelRange {
  float lowest = 0;
  float highest = 255;
};

/// y = round(x * x_factor + addend * addend_factor + offset) + odd_part.
struct Rescaling {
  float x_factor;
  float addend_factor;
  float offset;
  LevelRange range;
  /// The lowest bit of y's zero point. In the offset, it would send ties to odd steps.
  std::uint32_t odd_part;
};

struct IntegerKernel {
  /// NR, the width of a panel of B.
  std::int64_t panel_columns;
  /// MR, the rows of the register tile.
  std::int64_t step_rows;
  std::int64_t lanes;
  /// The elements of A in a word: 4 bytes, or 2 that are widened to int16.
  std::int64_t depth;
  /// What `convert` takes off an unsigned level, for a dot product of signed bytes.
  std::int32_t level_shift;
  /// Converts a row of A for the micro-kernel. It reads and writes whole blocks of 64 elements.
  void (*convert)(std::byte* to, const std::uint8_t* from, std::int64_t count, std::uint8_t flip);
  void (*multiply)(const IntegerTile& tile);
  void (*depthwise)(const DepthwiseTile& tile);
  void (*finish)(const SumsBlock& block);

  /// The range is that of x / scale, before the zero point is added.
  void (*quantize)(ByteRows y, const float* x, std::int64_t count, float scale,
                   std::int32_t zero_point, LevelRange range);
  void (*dequantize)(float* y, ByteRows x, std::int64_t count, float scale,
                     std::int32_t zero_point);
  void (*rescale)(ByteRows y, ByteRows x, ByteRows addend, std::int64_t rows, std::int64_t columns,
                  const Rescaling& rescaling);
};

}  // namespace wick::cpu
