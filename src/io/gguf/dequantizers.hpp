// Plain dequantizers for the GGUF types that have no kernels. Each expands one block. They multiply
// in the order that ggml does, so that the floats have the same bits.
#pragma once

#include <wick/half.hpp>

#include <bit>
#include <cstdint>

namespace wick::files {

/// The little-endian number in the two bytes at `at`.
inline unsigned word_at(const std::uint8_t* at) { return at[0] | (unsigned{at[1]} << 8U); }

inline float half_of_bits(unsigned bits) {
  return std::bit_cast<Float16>(static_cast<std::uint16_t>(bits));
}
inline float half_at(const std::uint8_t* at) { return half_of_bits(word_at(at)); }

/// Field `index` of a number that is cut into fields of `width` bits, from its low end.
constexpr int bit_field(unsigned number, int index, int width) {
  return static_cast<int>((number >> (index * width)) & ((1U << width) - 1));
}

void dequantize_q2_k(const std::uint8_t* block, float* weights);
void dequantize_q3_k(const std::uint8_t* block, float* weights);
void dequantize_iq4_xs(const std::uint8_t* block, float* weights);
void dequantize_tq1_0(const std::uint8_t* block, float* weights);
void dequantize_tq2_0(const std::uint8_t* block, float* weights);
void dequantize_mxfp4(const std::uint8_t* block, float* weights);
void dequantize_nvfp4(const std::uint8_t* block, float* weights);

// These types store indices into codebooks.
void dequantize_iq1_s(const std::uint8_t* block, float* weights);
void dequantize_iq1_m(const std::uint8_t* block, float* weights);
void dequantize_iq2_xxs(const std::uint8_t* block, float* weights);
void dequantize_iq2_xs(const std::uint8_t* block, float* weights);
void dequantize_iq2_s(const std::uint8_t* block, float* weights);
void dequantize_iq3_xxs(const std::uint8_t* block, float* weights);
void dequantize_iq3_s(const std::uint8_t* block, float* weights);

}  // namespace wick::files
