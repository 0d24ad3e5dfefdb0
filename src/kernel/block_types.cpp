// How each block format is quantized and dequantized. The float operations of dequantizing are in
// the order of GGUF's reference, so that the results are the same bits.
#include "kernel/block_types.hpp"

#include <wick/half.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "kernel/block_fitting.hpp"

namespace wick::kernel {
namespace {

using Byte = std::uint8_t;

float read_scale(const Byte* at) {
  Float16 scale;
  std::memcpy(&scale, at, sizeof scale);
  return scale;
}

/// Returns the scale as it was rounded.
float write_scale(Byte* at, float scale) {
  const Float16 rounded(scale);
  std::memcpy(at, &rounded, sizeof rounded);
  return rounded;
}

/// Rounds `x` to one of the levels from 0 to `top`, with ties going up.
unsigned level_near(float x, int top) {
  return static_cast<unsigned>(std::clamp(x + 0.5F, 0.0F, static_cast<float>(top)));
}

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, a minimum if `Affine`, a word of fifth bits if there are
/// any, and 16 bytes whose low nibbles are the first 16 weights.
template <int Bits, bool Affine>
struct SmallBlock {
  static constexpr int kFifthBits = Affine ? 4 : 2;
  static constexpr int kNibbles = kFifthBits + (Bits == 5 ? 4 : 0);
  static constexpr int kTop = (1 << Bits) - 1;
  static constexpr int kZero = 1 << (Bits - 1);

  static void quantize(Byte* block, const float* x) {
    std::fill_n(block, kNibbles + 16, 0);
    const auto [least, most] = std::minmax_element(x, x + 32);
    const float scale = Affine ? (*most - *least) / kTop : signed_extreme(x, 32) / -kZero;
    write_scale(block, scale);
    if (Affine) write_scale(block + 2, *least);
    const float inverse = inverse_or_zero(scale);
    for (int i = 0; i < 32; ++i) {
      const unsigned level =
          level_near(Affine ? (x[i] - *least) * inverse : x[i] * inverse + kZero, kTop);
      block[kNibbles + i % 16] |= (level & 15) << (i / 16 * 4);
      if (Bits == 5) block[kFifthBits + i / 8] |= level >> 4 << (i % 8);
    }
  }

  static void dequantize(float* x, const Byte* block) {
    const float scale = read_scale(block);
    const float minimum = Affine ? read_scale(block + 2) : 0;
    for (int i = 0; i < 32; ++i) {
      int level = block[kNibbles + i % 16] >> (i / 16 * 4) & 15;
      if (Bits == 5) level |= (block[kFifthBits + i / 8] >> (i % 8) & 1) << 4;
      x[i] = Affine ? scale * static_cast<float>(level) + minimum
                    : scale * static_cast<float>(level - kZero);
    }
  }
};

/// Q8_0: a scale and 32 int8.
struct ByteBlock {
  static void quantize(Byte* block, const float* x) {
    const float scale = std::abs(signed_extreme(x, 32)) / 127;
    write_scale(block, scale);
    const float inverse = inverse_or_zero(scale);
    for (int i = 0; i < 32; ++i) {
      const float level = x[i] * inverse;
      // The sum is in double, where the float just below a half does not round up to 1.
      block[2 + i] = static_cast<int>(level + std::copysign(0.5, level));
    }
  }

  static void dequantize(float* x, const Byte* block) {
    const float scale = read_scale(block);
    for (int i = 0; i < 32; ++i)
      x[i] = scale * static_cast<float>(static_cast<std::int8_t>(block[2 + i]));
  }
};

/// IQ4_NL: as Q4_0, but each nibble is an index into `kNonLinearLevels`.
struct NonLinearBlock {
  static void quantize(Byte* block, const float* x) {
    const float inverse = inverse_or_zero(write_scale(block, fit_non_linear(x)));
    for (int i = 0; i < 16; ++i)
      block[2 + i] = nearest_non_linear(x[i] * inverse) | nearest_non_linear(x[i + 16] * inverse)
                                                              << 4;
  }

  static void dequantize(float* x, const Byte* block) {
    const float scale = read_scale(block);
    for (int i = 0; i < 32; ++i)
      x[i] = scale * static_cast<float>(kNonLinearLevels[block[2 + i % 16] >> (i / 16 * 4) & 15]);
  }
};

/// Q4_K and Q5_K: eight groups of 32 weights, each with a scale and a minimum of 6 bits. Two
/// float16 are the units of those, which 12 bytes hold. Then come 32 bytes with a bit for each
/// group, if there are fifth bits, and 32 bytes of nibbles for each two groups.
template <int Bits>
struct AffineSuperblock {
  static constexpr int kFifthBits = 16;
  static constexpr int kNibbles = Bits == 5 ? 48 : 16;
  static constexpr int kTop = (1 << Bits) - 1;

  /// A group's scale, with `which` 0, or its minimum, with 1. The first four groups have a byte for
  /// each. The others have a nibble, and the two spare bits of one of those bytes.
  static float group_value(const Byte* block, int group, int which) {
    const int own = block[4 + 4 * which + group % 4];
    const int level = group < 4 ? own & 63 : (block[8 + group] >> (4 * which) & 15) | own >> 6 << 4;
    return read_scale(block + std::ptrdiff_t{2} * which) * static_cast<float>(level);
  }

  static void write_group_values(Byte* block, const std::array<float, 8>& values, int which) {
    const float inverse = inverse_or_zero(
        write_scale(block + std::ptrdiff_t{2} * which, std::ranges::max(values) / 63));
    for (int group = 0; group < 8; ++group) {
      const unsigned level = level_near(values[group] * inverse, 63);
      block[4 + 4 * which + group % 4] |= group < 4 ? level : level >> 4 << 6;
      if (group >= 4) block[8 + group] |= (level & 15) << (4 * which);
    }
  }

  static void quantize(Byte* block, const float* x) {
    std::fill_n(block, kNibbles + 128, 0);
    std::array<float, 8> scales;
    std::array<float, 8> minimums;
    for (std::size_t group = 0; group < 8; ++group) {
      const AffineFit fit = fit_affine(x + 32 * group, kTop);
      scales[group] = fit.scale;
      minimums[group] = fit.minimum;
    }
    write_group_values(block, scales, 0);
    write_group_values(block, minimums, 1);
    for (int group = 0; group < 8; ++group, x += 32) {
      const float inverse = inverse_or_zero(group_value(block, group, 0));
      const float minimum = group_value(block, group, 1);
      for (int i = 0; i < 32; ++i) {
        const unsigned level = level_near((x[i] + minimum) * inverse, kTop);
        block[kNibbles + group / 2 * 32 + i] |= (level & 15) << (group % 2 * 4);
        if (Bits == 5) block[kFifthBits + i] |= level >> 4 << group;
      }
    }
  }

  static void dequantize(float* x, const Byte* block) {
    for (int group = 0; group < 8; ++group, x += 32) {
      const float scale = group_value(block, group, 0);
      const float minimum = group_value(block, group, 1);
      for (int i = 0; i < 32; ++i) {
        int level = block[kNibbles + group / 2 * 32 + i] >> (group % 2 * 4) & 15;
        if (Bits == 5) level |= (block[kFifthBits + i] >> group & 1) << 4;
        x[i] = scale * static_cast<float>(level) - minimum;
      }
    }
  }
};

/// Q6_K: 128 bytes of nibbles, 64 bytes with each weight's two high bits, an int8 scale for each 16
/// weights, and the float16 unit of those scales.
struct SymmetricSuperblock {
  static constexpr int kScales = 192;
  static constexpr int kUnit = 208;

  /// The bytes that hold weight `i`, and its shifts in them.
  struct Place {
    explicit Place(int i)
        : low(i / 128 * 64 + i % 64),
          low_shift(i / 64 % 2 * 4),
          high(128 + i / 128 * 32 + i % 32),
          high_shift(i / 32 % 4 * 2) {}
    int low, low_shift, high, high_shift;
  };

  static float group_scale(const Byte* block, int group) {
    return read_scale(block + kUnit) *
           static_cast<float>(static_cast<std::int8_t>(block[kScales + group]));
  }

  static void quantize(Byte* block, const float* x) {
    std::fill_n(block, kScales, 0);
    std::array<float, 16> scales;
    for (std::size_t group = 0; group < 16; ++group) scales[group] = fit_symmetric(x + 16 * group);
    const float inverse_unit =
        inverse_or_zero(write_scale(block + kUnit, signed_extreme(scales.data(), 16) / -128));
    for (int group = 0; group < 16; ++group) {
      block[kScales + group] = level_near(scales[group] * inverse_unit + 128, 255) ^ 128U;
      const float inverse = inverse_or_zero(group_scale(block, group));
      for (int i = 16 * group; i < 16 * group + 16; ++i) {
        const unsigned level = level_near(x[i] * inverse + 32, 63);
        const Place place(i);
        block[place.low] |= (level & 15) << place.low_shift;
        block[place.high] |= level >> 4 << place.high_shift;
      }
    }
  }

  static void dequantize(float* x, const Byte* block) {
    for (int group = 0; group < 16; ++group) {
      const float scale = group_scale(block, group);
      for (int i = 16 * group; i < 16 * group + 16; ++i) {
        const Place place(i);
        const int level = (block[place.low] >> place.low_shift & 15) |
                          (block[place.high] >> place.high_shift & 3) << 4;
        x[i] = scale * static_cast<float>(level - 32);
      }
    }
  }
};

template <class Block>
constexpr BlockType coded_as(BlockType type) {
  type.quantize = Block::quantize;
  type.dequantize = Block::dequantize;
  return type;
}

template <int Bits, bool Affine>
void dequantize_wide_block(float* weights, const Byte* block) {
  std::array<float, 2> floats{};
  const std::size_t float_bytes = Affine ? 8 : 4;
  std::memcpy(floats.data(), block, float_bytes);
  const Byte* levels = block + float_bytes;
  for (int i = 0; i < 32; ++i) {
    const int level = Bits == 8 ? static_cast<std::int8_t>(levels[i])
                                : (levels[i % 16] >> (i / 16 * 4) & 15) - (Affine ? 0 : 8);
    weights[i] = floats[0] * static_cast<float>(level) + floats[1];
  }
}

template <int Bits, bool Affine>
constexpr BlockType wide_block(int terms) {
  return {.code = wide_block_code(Bits, Affine, terms),
          .name = "wide blocks",
          .bytes = 4 * (Bits + (Affine ? 2 : 1)),
          .scales = 0,
          .dequantize = dequantize_wide_block<Bits, Affine>};
}

constexpr std::array kWideBlockTypes{wide_block<4, false>(1), wide_block<4, false>(2),
                                     wide_block<4, true>(1),  wide_block<4, true>(2),
                                     wide_block<8, true>(1),  wide_block<8, true>(2)};

constexpr std::array kBlockTypes{
    coded_as<SmallBlock<4, false>>({.code = 2, .name = "q4_0", .bytes = 18}),
    coded_as<SmallBlock<4, true>>({.code = 3, .name = "q4_1", .bytes = 20, .scales = 2}),
    coded_as<SmallBlock<5, false>>(
        {.code = 6, .name = "q5_0", .bytes = 22, .has_fifth_bits = true}),
    coded_as<SmallBlock<5, true>>(
        {.code = 7, .name = "q5_1", .bytes = 24, .scales = 2, .has_fifth_bits = true}),
    coded_as<ByteBlock>({.code = 8, .name = "q8_0", .bytes = 34}),
    coded_as<AffineSuperblock<4>>(
        {.code = 12, .name = "q4_k", .bytes = 144, .weights = 256, .scales = 2}),
    coded_as<AffineSuperblock<5>>(
        {.code = 13, .name = "q5_k", .bytes = 176, .weights = 256, .scales = 2}),
    coded_as<SymmetricSuperblock>(
        {.code = 14, .name = "q6_k", .bytes = 210, .weights = 256, .scales_come_last = true}),
    coded_as<NonLinearBlock>({.code = 20, .name = "iq4_nl", .bytes = 18})};

}  // namespace

std::span<const BlockType> block_types() { return kBlockTypes; }

const BlockType& block_type(std::uint8_t code) {
  for (const BlockType& type : code < kFirstWideBlockCode ? block_types() : kWideBlockTypes) {
    if (type.code == code) return type;
  }
  fail(ErrorKind::Value, "no block format has the number {}", int{code});
}

}  // namespace wick::kernel
