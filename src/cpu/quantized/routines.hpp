// The SIMD routines of quantized products.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/quantized/integer_routines.hpp"

namespace wick::cpu {

constexpr std::int64_t kActivationBlock = 32;

/// 32 features of one token, rounded to int8.
struct alignas(16) ActivationBlock {
  std::array<std::int8_t, kActivationBlock> levels;
  float scale;
  /// The scale times the sum of the levels, which a group's minimum multiplies.
  float total;
  /// What the integer sum of each group of weights starts at: minus the weights' zero point, times
  /// the sum of the group's levels.
  std::array<std::int32_t, 2> starts;
};

/// What a micro-kernel needs of the activations.
struct ActivationLayout {
  /// The level of a weight of zero, as the micro-kernel unpacks it.
  int zero_point;
  /// Whether a group of weights covers half of an activation block, and not all of it.
  bool half_groups;
  /// With 2, each block is followed by one that holds what its rounding lost.
  int terms;
};

/// Rounds one token's `features` to blocks that are `stride` apart. The last is padded with zeros.
using ActivationQuantizer = void (*)(ActivationBlock* blocks, std::int64_t stride, const float* x,
                                     std::int64_t features, ActivationLayout layout);
ActivationQuantizer activation_quantizer();

/// The most tokens in a tile. Their sums take 8 KB of L1.
constexpr std::int64_t kTileTokens = 64;

/// 32 rows of weights: interleaved blocks, or plain rows of int8.
struct WeightPanel {
  const std::byte* data;
  std::int64_t row_bytes;
  /// The micro-kernel prefetches from here on, at the pace at which it reads the panel.
  std::uintptr_t prefetched;
};

/// The product of some tokens and a panel.
struct QuantizedTile {
  /// Each token's 32 results, in rows that are `stride` apart.
  float* results;
  std::int64_t stride;
  /// What each token's 32 sums start at.
  const float* bias;
  /// [blocks, terms, tokens].
  const ActivationBlock* activations;
  std::int64_t tokens;
  std::int64_t blocks;
  WeightPanel panel;
};

struct QuantizedKernel {
  void (*multiply)(const QuantizedTile& tile);
  ActivationLayout layout;
};

/// One instruction set's routines.
struct QuantizedRoutines {
  /// The micro-kernel for a `BlockType`'s code. Without one, the weights are int8.
  QuantizedKernel (*for_format)(std::optional<std::uint8_t> format);
  IntegerKernel integers;
};

/// The best that this CPU can run.
const QuantizedRoutines& quantized_routines();

const QuantizedRoutines& portable_routines();
#if defined(__x86_64__)
const QuantizedRoutines& avx2_routines();
const QuantizedRoutines& vnni_routines();
#elif defined(__aarch64__)
const QuantizedRoutines& neon_routines();
#endif

}  // namespace wick::cpu
