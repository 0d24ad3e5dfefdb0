// Weights that another tool has quantized in groups, in blocks that keep its float32 scales.
#pragma once

#include <wick/ops/product.hpp>

#include <cstdint>

namespace wick {

/// The weights in a block.
constexpr std::int64_t kWideBlockWeights = 32;

struct WideBlocks {
  Tensor blocks;
  /// A code from `kernel::wide_block_code`.
  std::uint8_t format;
};

struct WideBlockOptions {
  /// The levels are below 16, so they take half a byte each.
  bool has_4_bits;
  /// A product rounds each block of activations to int8. If not, it keeps about 15 bits of them,
  /// and takes up to twice as long.
  bool rounds_to_int8;
};

/// Packs uint8 levels[out, in], which stand for scale * (level - zero point). The float32 scales
/// and zero points are [out, in / 32].
WideBlocks wide_blocks_of(const Tensor& levels, const Tensor& scales, const Tensor& zero_points,
                          WideBlockOptions options);

/// `linear` with such a weight, on the CPU. The input, the bias and the residual get gradients.
Tensor wide_blocks_linear(const Tensor& x, const WideBlocks& weight, const LinearOptions& options);

}  // namespace wick
