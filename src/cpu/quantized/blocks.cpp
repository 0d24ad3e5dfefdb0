// Quantizes, dequantizes and interleaves matrices of blocks. kernel/block_types.hpp has the layout.
#include <cstring>

#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "kernel/block_types.hpp"

namespace wick::cpu {
namespace {

using kernel::BlockType;
using kernel::kPanelRows;
using Byte = std::uint8_t;
using BlockBytes = std::array<Byte, kernel::kMostBlockBytes>;

/// Moves bit 4j + b to bit 8b + j, or back, a nibble at a time.
std::uint32_t regroup_fifth_bits(std::uint32_t bits, bool back) {
  // The products put shifted copies side by side, which never overlap, and the masks pick from
  // them.
  constexpr std::uint32_t kLowBits = 0x01010101;
  std::uint32_t result = 0;
  for (unsigned j = 0; j < 8; ++j) {
    result |= back ? (bits >> j & kLowBits) * 0x10204080U >> 28U << 4 * j
                   : ((bits >> 4 * j & 15U) * 0x00204081U & kLowBits) << j;
  }
  return result;
}

/// One row of an interleaved matrix.
class InterleavedRow {
 public:
  InterleavedRow(const View& matrix, const BlockType& type, int64_t row)
      : type_(type),
        lane_(row % kPanelRows),
        height_(std::min(kPanelRows, matrix.sizes[0] - (row - lane_))),
        panel_(matrix.as<Byte>() + (row - lane_) * matrix.sizes[1]) {}

  /// Copies block number `index` out, in GGUF's order.
  void read(Byte* block, int64_t index) const {
    for_each_field(index, [=](const Byte* field, int64_t at, auto value) {
      std::memcpy(block + at, field, sizeof value);
    });
    if (type_.has_fifth_bits) regroup(block + 2 * int64_t{type_.scales}, /*back=*/true);
  }

  void write(int64_t index, const Byte* block) const {
    for_each_field(index, [=](Byte* field, int64_t at, auto value) {
      std::memcpy(field, block + at, sizeof value);
    });
    if (type_.has_fifth_bits) regroup(first_word(index), /*back=*/false);
  }

 private:
  static void regroup(Byte* word, bool back) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, word, sizeof bits);
    bits = regroup_fifth_bits(bits, back);
    std::memcpy(word, &bits, sizeof bits);
  }

  [[nodiscard]] Byte* first_word(int64_t index) const {
    return panel_ + (index * type_.bytes + 2 * int64_t{type_.scales}) * height_ + 4 * lane_;
  }

  /// Calls `visit` with each field's place in the panel, its offset in a block, and its type.
  template <class Visit>
  void for_each_field(int64_t index, const Visit& visit) const {
    const int64_t scale_bytes = 2 * int64_t{type_.scales};
    const int64_t word_bytes = type_.bytes - scale_bytes;
    const bool last = type_.scales_come_last;
    const int64_t height = height_;
    Byte* scales = panel_ + index * type_.bytes * height + 2 * lane_;
    for (int64_t at = 0; at < scale_bytes; at += 2)
      visit(scales + at * height, at + (last ? word_bytes : 0), std::uint16_t{});
    Byte* words = first_word(index);
    for (int64_t at = 0; at < word_bytes; at += 4)
      visit(words + at * height, at + (last ? 0 : scale_bytes), std::uint32_t{});
  }

  const BlockType& type_;
  int64_t lane_;
  int64_t height_;
  Byte* panel_;
};

/// Converts one row. `plain` is that row of the operand that is not interleaved.
void convert_row(kernel::Blocks::Pass pass, const BlockType& type, const InterleavedRow& row,
                 std::byte* plain, int64_t blocks) {
  using enum kernel::Blocks::Pass;
  BlockBytes block;
  for (int64_t i = 0; i < blocks; ++i) {
    if (pass == Interleave) {
      row.write(i, reinterpret_cast<const Byte*>(plain) + i * type.bytes);
    } else if (pass == Deinterleave) {
      row.read(reinterpret_cast<Byte*>(plain) + i * type.bytes, i);
    } else if (pass == Quantize) {
      type.quantize(block.data(), reinterpret_cast<const float*>(plain) + i * type.weights);
      row.write(i, block.data());
    } else {
      row.read(block.data(), i);
      type.dequantize(reinterpret_cast<float*>(plain) + i * type.weights, block.data());
    }
  }
}

}  // namespace

void run(const kernel::Blocks& blocks, const Operands& operands) {
  using enum kernel::Blocks::Pass;
  const BlockType& type = kernel::block_type(blocks.format);
  const bool writes = blocks.pass == Quantize || blocks.pass == Interleave;
  const View& interleaved = writes ? operands.out() : operands.in();
  const View& plain = writes ? operands.in() : operands.out();
  const int64_t* chosen = operands.in(1).as<int64_t>();
  const int64_t rows = plain.sizes[0];
  const int64_t stride = plain.sizes[1] * element_size(plain.dtype);
  // A task has whole panels, because the rows of one share their cache lines.
  parallel_for(ceil_div(rows, kPanelRows), grain_for(kPanelRows * plain.sizes[1]),
               [&](int64_t begin, int64_t end) {
                 for (int64_t i = begin * kPanelRows; i < std::min(end * kPanelRows, rows); ++i) {
                   const int64_t row = chosen != nullptr ? chosen[i] : i;
                   check_index(row, interleaved.sizes[0]);
                   convert_row(blocks.pass, type, {interleaved, type, row}, plain.data + i * stride,
                               interleaved.sizes[1] / type.bytes);
                 }
               });
}

}  // namespace wick::cpu
