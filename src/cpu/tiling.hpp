// Loop tiling for strided elementwise kernels, copies, gathers and reductions.
#pragma once

#include <algorithm>

#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/loop_plan.hpp"

namespace wick::cpu {

/// Cuts the two innermost loops of a plan into tiles, which are the threads' units of work.
class Tiling {
 public:
  struct Tile {
    kernel::LoopPlan::Offsets offsets;
    int64_t rows;
    int64_t columns;
  };

  /// A tile has at most `most_elements`, in rows of at most `most_columns`.
  Tiling(const kernel::LoopPlan& plan, int64_t most_columns, int64_t most_elements)
      : plan_(plan),
        columns_(std::min(plan[0].size, most_columns)),
        rows_(std::min(plan[1].size, most_elements / columns_)),
        across_(ceil_div(plan[0].size, columns_)),
        down_(ceil_div(plan[1].size, rows_)) {}

  [[nodiscard]] int64_t count() const { return across_ * down_ * plan_.turns_from(2); }
  [[nodiscard]] int64_t tile_elements() const { return rows_ * columns_; }

  [[nodiscard]] Tile operator[](int64_t index) const {
    const int64_t column = index % across_ * columns_;
    const int64_t row = index / across_ % down_ * rows_;
    Tile tile{plan_.offsets_at(2, index / across_ / down_), std::min(rows_, plan_[1].size - row),
              std::min(columns_, plan_[0].size - column)};
    for (int i = 0; i < kernel::LoopPlan::kMaxViews; ++i) {
      tile.offsets[i] += row * plan_[1].strides[i] + column * plan_[0].strides[i];
    }
    return tile;
  }

  /// The part of the plan's view number `i` that a tile covers.
  [[nodiscard]] Block block(const Tile& tile, int i, const kernel::View& view) const {
    return {view.data + tile.offsets[i] * element_size(view.dtype), tile.rows, plan_[1].strides[i],
            tile.columns, plan_[0].strides[i]};
  }

  template <class Body>
  void for_each(const Body& body) const {
    parallel_for(count(), grain_for(tile_elements()), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) body((*this)[index]);
    });
  }

 private:
  const kernel::LoopPlan& plan_;
  int64_t columns_;
  int64_t rows_;
  int64_t across_;
  int64_t down_;
};

/// Whether a block's elements are contiguous, in row-major order.
inline bool is_packed(const Block& block) {
  return (block.column_stride == 1 || block.columns == 1) &&
         (block.rows == 1 || block.row_stride == block.columns);
}

}  // namespace wick::cpu
