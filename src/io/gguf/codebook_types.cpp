// The types with vector quantization: each 8 weights, or each 4, are an entry of a codebook. A
// block has 32 octets of weights. The comment on each type gives the parts of its block, in order.
#include <array>

#include "io/gguf/codebooks.hpp"
#include "io/gguf/dequantizers.hpp"

namespace wick::files {
namespace {

constexpr std::array<float, 4> kIq2Levels{8, 25, 43, 0};
constexpr std::array<float, 8> kIq3XxsLevels{4, 12, 20, 28, 36, 44, 52, 62};
constexpr std::array<float, 8> kIq3SLevels{1, 3, 5, 7, 9, 11, 13, 15};

unsigned double_word_at(const std::uint8_t* at) { return word_at(at) | (word_at(at + 2) << 16U); }

/// Only seven signs are stored, because the number of negative weights in an octet is even.
unsigned with_eighth_sign(unsigned seven) { return seven | (std::popcount(seven) % 2U << 7U); }

float sign_of_weight(unsigned signs, int i) { return bit_field(signs, i, 1) != 0 ? -1.0F : 1.0F; }

void write_iq2_octet(float scale, int factor, unsigned entry, unsigned signs, float* octet) {
  const float step = scale * (0.5F + static_cast<float>(factor)) * 0.25F;
  for (int i = 0; i < 8; ++i)
    octet[i] = step * kIq2Levels.at(bit_field(entry, i, 2)) * sign_of_weight(signs, i);
}

void write_iq3_octet(float step, const std::array<float, 8>& levels, unsigned first,
                     unsigned second, unsigned signs, float* octet) {
  for (int i = 0; i < 8; ++i) {
    octet[i] =
        step * levels.at(bit_field(i < 4 ? first : second, i % 4, 3)) * sign_of_weight(signs, i);
  }
}

/// The levels are -1, 0 and 1, all shifted up or down by an eighth.
void write_iq1_octet(float scale, int factor, int index, bool down, float* octet) {
  const float step = scale * static_cast<float>(2 * factor + 1);
  for (int i = 0; i < 8; ++i) {
    const auto level = static_cast<float>(bit_field(kIq1Codebook.at(index), i, 2) - 1);
    octet[i] = step * (level + (down ? -0.125F : 0.125F));
  }
}

}  // namespace

// A scale, the indices' low bytes, and for each 32 weights their high bits, a factor and a shift.
void dequantize_iq1_s(const std::uint8_t* block, float* weights) {
  for (int o = 0; o < 32; ++o) {
    const unsigned group = word_at(block + 34 + o / 4 * 2);
    write_iq1_octet(half_at(block), bit_field(group, 4, 3),
                    block[2 + o] + 256 * bit_field(group, o % 4, 3), bit_field(group, 15, 1) != 0,
                    weights + 8 * o);
  }
}

// The indices' low bytes, their high bits with the shifts, and a 3-bit factor for each 16 weights.
// The scale is spread over the top four bits of the factors' four words.
void dequantize_iq1_m(const std::uint8_t* block, float* weights) {
  unsigned scale = 0;
  for (int i = 0; i < 4; ++i) scale |= word_at(block + 48 + 2 * i) >> 12U << (4 * i);
  for (int o = 0; o < 32; ++o) {
    const int high = bit_field(block[32 + o / 2], o % 2, 4);
    write_iq1_octet(half_of_bits(scale), bit_field(word_at(block + 48 + o / 8 * 2), o % 8 / 2, 3),
                    block[o] + 256 * (high % 8), high >= 8, weights + 8 * o);
  }
}

// A scale, and for each 32 weights their four indices, their signs and a factor.
void dequantize_iq2_xxs(const std::uint8_t* block, float* weights) {
  for (int o = 0; o < 32; ++o) {
    const std::uint8_t* group = block + 2 + o / 4 * 8;
    const unsigned rest = double_word_at(group + 4);
    write_iq2_octet(half_at(block), bit_field(rest, 7, 4), kIq2XxsCodebook.at(group[o % 4]),
                    with_eighth_sign(bit_field(rest, o % 4, 7)), weights + 8 * o);
  }
}

// A scale, a 9-bit index with the signs for each octet, and a factor for each 16 weights.
void dequantize_iq2_xs(const std::uint8_t* block, float* weights) {
  for (int o = 0; o < 32; ++o) {
    const unsigned word = word_at(block + 2 + 2 * o);
    write_iq2_octet(half_at(block), bit_field(block[66 + o / 4], o % 4 / 2, 4),
                    kIq2XsCodebook.at(word % 512), with_eighth_sign(word / 512), weights + 8 * o);
  }
}

// A scale, the indices' low bytes, the signs, the indices' high bits, and a factor for each 16.
void dequantize_iq2_s(const std::uint8_t* block, float* weights) {
  for (int o = 0; o < 32; ++o) {
    const int index = block[2 + o] + 256 * bit_field(block[66 + o / 4], o % 4, 2);
    write_iq2_octet(half_at(block), bit_field(block[74 + o / 4], o % 4 / 2, 4),
                    kIq2SCodebook.at(index), block[34 + o], weights + 8 * o);
  }
}

// A scale, the indices, and for each 32 weights their signs and a factor.
void dequantize_iq3_xxs(const std::uint8_t* block, float* weights) {
  for (int o = 0; o < 32; ++o) {
    const unsigned rest = double_word_at(block + 66 + o / 4 * 4);
    const float step = half_at(block) * (0.5F + static_cast<float>(bit_field(rest, 7, 4))) * 0.5F;
    write_iq3_octet(step, kIq3XxsLevels, kIq3XxsCodebook.at(block[2 + 2 * o]),
                    kIq3XxsCodebook.at(block[3 + 2 * o]),
                    with_eighth_sign(bit_field(rest, o % 4, 7)), weights + 8 * o);
  }
}

// A scale, the indices' low bytes, their high bits, the signs, and a factor for each 32 weights.
void dequantize_iq3_s(const std::uint8_t* block, float* weights) {
  const auto entry = [&](int i) {
    return kIq3SCodebook.at(block[2 + i] + 256 * bit_field(block[66 + i / 8], i % 8, 1));
  };
  for (int o = 0; o < 32; ++o) {
    const int factor = bit_field(block[106 + o / 8], o / 4 % 2, 4);
    write_iq3_octet(half_at(block) * static_cast<float>(2 * factor + 1), kIq3SLevels, entry(2 * o),
                    entry(2 * o + 1), block[74 + o], weights + 8 * o);
  }
}

}  // namespace wick::files
