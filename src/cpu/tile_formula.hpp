// Applies an elementwise formula to one tile of strided operands. Its routine takes contiguous
// arrays of one type, so operands that are not like that go through small buffers.
#pragma once

#include <algorithm>
#include <span>

#include "cpu/formula_routines.hpp"
#include "cpu/tiling.hpp"

namespace wick::cpu {

/// Whether a routine can work on a block where it lies, in one call or in one for each row. Short
/// rows are quicker to copy, unless they are whole vectors.
template <class T>
bool is_usable_in_place(const Block& block, DType dtype) {
  const bool has_long_rows = block.columns >= (block.columns % 16 == 0 ? 32 : 128);
  return dtype == dtype_of<T>() &&
         (is_packed(block) || (block.column_stride == 1 && block.row_stride != 0 && has_long_rows));
}

/// Four million elements and their results leave no room in a typical L3 cache.
inline Residence residence_of(std::span<const kernel::View> inputs) {
  const auto is_large = [](const kernel::View& x) { return x.count >= 4 << 20; };
  return std::ranges::any_of(inputs, is_large) ? Residence::Memory : Residence::Cache;
}

/// Each thread has its own.
template <class T>
class TileFormula {
 public:
  TileFormula(MapRoutine routine, std::span<const kernel::View> inputs)
      : routine_(routine), inputs_(inputs), residence_(residence_of(inputs)) {}

  /// `blocks` has the tile of each input that is a tensor, and the other inputs are numbers. The
  /// rows of `y` are `y_stride` apart.
  void operator()(T* y, int64_t y_stride, std::span<const Block> blocks) {
    int64_t rows = blocks[0].rows;
    int64_t columns = blocks[0].columns;
    std::array<const void*, kernel::kMaxFormulaInputs> x{};
    std::array<int64_t, kernel::kMaxFormulaInputs> strides{};
    bool is_one_run = y_stride == columns;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Block block =
          i < blocks.size() ? blocks[i] : Block{inputs_[i].data, rows, 0, columns, 0};
      const bool in_place = is_usable_in_place<T>(block, inputs_[i].dtype);
      x[i] = in_place ? static_cast<const void*>(block.data) : converted(i, block);
      strides[i] = in_place ? block.row_stride : columns;
      is_one_run = is_one_run && strides[i] == columns;
    }
    if (is_one_run) columns *= std::exchange(rows, 1);
    for (; rows > 0; --rows) {
      routine_(y, x.data(), columns, residence_);
      if (rows == 1) break;
      y += y_stride;
      for (std::size_t i = 0; i < inputs_.size(); ++i)
        x[i] = static_cast<const T*>(x[i]) + strides[i];
    }
  }

 private:
  const T* converted(std::size_t input, const Block& block) {
    // A broadcast input repeats the same tile, which need not be converted again.
    Block& held = held_[input];
    if (block.data != held.data || block.rows != held.rows || block.columns != held.columns) {
      converter<T>(inputs_[input].dtype).load(buffers_[input].data(), block);
      held = block;
    }
    return buffers_[input].data();
  }

  MapRoutine routine_;
  std::span<const kernel::View> inputs_;
  Residence residence_;
  std::array<Block, kernel::kMaxFormulaInputs> held_{};
  std::array<BlockBuffer<T>, kernel::kMaxFormulaInputs> buffers_;
};

}  // namespace wick::cpu
