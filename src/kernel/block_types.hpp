// The table of block formats, in which a row of weights is small integers that share scales.
//
// A block has GGUF's bytes: one or two float16 scales, and 32-bit words with the rest. In memory, a
// matrix is cut into panels of 32 rows, of which the last may have fewer. A panel holds its rows'
// first blocks, then their second ones, and so on. Those are interleaved: each scale comes for all
// the rows in turn, and then each word does. So a SIMD lane is a row, and no product needs a
// shuffle or a horizontal sum. Users store this layout, so it must never change.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace wick::kernel {

constexpr std::int64_t kPanelRows = 32;
constexpr int kMostBlockBytes = 210;

/// The values that IQ4_NL's 4-bit codes stand for.
constexpr std::array<std::int8_t, 16> kNonLinearLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                                       1,    13,   25,  38,  53,  69,  89,  113};

struct BlockType {
  /// GGUF's number for the format.
  std::uint8_t code;
  std::string_view name;
  int bytes;
  int weights = 32;
  /// The number of float16 scales. They start the block, unless `scales_come_last`.
  int scales = 1;
  bool scales_come_last = false;
  /// The first word has each weight's fifth bit. In a panel, that of weight 4j + b is bit 8b + j,
  /// so that one shift lines the bits up with the bytes of word j.
  bool has_fifth_bits = false;
  /// These work on one block, in GGUF's order. The weights must be finite.
  void (*quantize)(std::uint8_t* block, const float* weights) = nullptr;
  void (*dequantize)(float* weights, const std::uint8_t* block) = nullptr;
};

/// The formats that users can name and store.
std::span<const BlockType> block_types();

constexpr int kFirstWideBlockCode = 128;

/// The code of a wide block, which exists only in memory. It holds other engines' weights without
/// rounding their scales: a float32 scale, a float32 minimum if it is `affine`, and 32 levels, as
/// Q4_0 or Q8_0 has them. Blocks of 8 bits are always affine. `terms` is the number of int8 terms
/// to which a product rounds each activation.
constexpr std::uint8_t wide_block_code(int bits, bool affine, int terms) {
  return kFirstWideBlockCode + bits + (affine ? 2 : 0) + terms - 1;
}

/// It is an error if no format has the code.
const BlockType& block_type(std::uint8_t code);

}  // namespace wick::kernel
