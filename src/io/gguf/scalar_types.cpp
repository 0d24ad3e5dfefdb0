// The types in which each weight is a small integer of its own. The comment on each gives the parts
// of its block, in order. A scale with no given width is a float16.
#include <array>
#include <cmath>

#include "io/gguf/dequantizers.hpp"

namespace wick::files {
namespace {

/// The four-bit floats E2M1, doubled to be integers. The scales are halved to match.
constexpr std::array<float, 16> kDoubledE2M1{0, 1,  2,  3,  4,  6,  8,  12,
                                             0, -1, -2, -3, -4, -6, -8, -12};

/// Weight `i` of 256 with two bits each. A byte holds four weights that lie 32 apart.
int two_bits(const std::uint8_t* bytes, int i) {
  return bit_field(bytes[i / 128 * 32 + i % 32], i % 128 / 32, 2);
}

/// Weight `i` of `count` with four bits each. The low nibbles hold the first half of them.
int four_bits(const std::uint8_t* bytes, int i, int count) {
  return bit_field(bytes[i % (count / 2)], i / (count / 2), 4);
}

/// A byte is a fraction of 256, and this is its digit `place` in base 3.
int ternary_digit(std::uint8_t byte, int place) {
  constexpr std::array kPowers{1, 3, 9, 27, 81};
  return byte * kPowers.at(place) % 256 * 3 / 256;
}

/// Half of an unsigned E4M3 float, whose one NaN counts as 0.
float half_of_e4m3(std::uint8_t byte) {
  if (byte == 0x7f) return 0;
  const int exponent = bit_field(byte >> 3U, 0, 4);
  const auto fraction = static_cast<float>(bit_field(byte, 0, 3));
  return exponent == 0 ? std::ldexp(fraction, -10) : std::ldexp(8 + fraction, exponent - 11);
}

}  // namespace

// A 4-bit scale and minimum for each 16 weights, the weights, and a scale for each of the two
// kinds.
void dequantize_q2_k(const std::uint8_t* block, float* weights) {
  const float scale = half_at(block + 80);
  const float minimum = half_at(block + 82);
  for (int i = 0; i < 256; ++i) {
    const float step = scale * static_cast<float>(bit_field(block[i / 16], 0, 4));
    const float offset = minimum * static_cast<float>(bit_field(block[i / 16], 1, 4));
    weights[i] = step * static_cast<float>(two_bits(block + 16, i)) - offset;
  }
}

// The weights' high bits, their low two bits, a 6-bit scale for each 16 weights, and a scale.
void dequantize_q3_k(const std::uint8_t* block, float* weights) {
  const float scale = half_at(block + 108);
  for (int i = 0; i < 256; ++i) {
    const int group = i / 16;
    const int factor =
        four_bits(block + 96, group, 16) + 16 * bit_field(block[104 + group % 4], group / 4, 2);
    const int level = two_bits(block + 32, i) + 4 * bit_field(block[i % 32], i / 32, 1);
    weights[i] = scale * static_cast<float>(factor - 32) * static_cast<float>(level - 4);
  }
}

// A scale, the high and the low bits of a 6-bit scale for each 32 weights, and the weights' levels.
void dequantize_iq4_xs(const std::uint8_t* block, float* weights) {
  constexpr std::array<float, 16> kLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                          1,    13,   25,  38,  53,  69,  89,  113};
  const float scale = half_at(block);
  for (int i = 0; i < 256; ++i) {
    const int group = i / 32;
    const int factor = bit_field(block[4 + group / 2], group % 2, 4) +
                       16 * bit_field(word_at(block + 2), group, 2);
    weights[i] = scale * static_cast<float>(factor - 32) *
                 kLevels.at(four_bits(block + 8 + 16 * group, i % 32, 32));
  }
}

// Runs of 32, 16 and 4 bytes of ternary digits, and a scale.
void dequantize_tq1_0(const std::uint8_t* block, float* weights) {
  const float scale = half_at(block + 52);
  for (const int run : {32, 16, 4}) {
    const int digits = run == 4 ? 4 : 5;
    for (int i = 0; i < run * digits; ++i)
      *weights++ = scale * static_cast<float>(ternary_digit(block[i % run], i / run) - 1);
    block += run;
  }
}

// The weights, and a scale.
void dequantize_tq2_0(const std::uint8_t* block, float* weights) {
  const float scale = half_at(block + 64);
  for (int i = 0; i < 256; ++i) weights[i] = scale * static_cast<float>(two_bits(block, i) - 1);
}

// The scale's exponent, and the weights.
void dequantize_mxfp4(const std::uint8_t* block, float* weights) {
  const float scale = std::ldexp(1.0F, block[0] - 128);
  for (int i = 0; i < 32; ++i) weights[i] = scale * kDoubledE2M1.at(four_bits(block + 1, i, 32));
}

// An E4M3 scale for each 16 weights, and the weights.
void dequantize_nvfp4(const std::uint8_t* block, float* weights) {
  for (int group = 0; group < 4; ++group) {
    const float scale = half_of_e4m3(block[group]);
    for (int i = 0; i < 16; ++i)
      *weights++ = scale * kDoubledE2M1.at(four_bits(block + 4 + 8 * group, i, 16));
  }
}

}  // namespace wick::files
