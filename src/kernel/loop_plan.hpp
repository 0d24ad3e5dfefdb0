// Plans the loops of a strided kernel, by reordering and coalescing dimensions.
#pragma once

#include <array>
#include <span>

#include "kernel/view.hpp"

namespace wick::kernel {

/// The fewest nested loops that visit each element of a shape once, for several operands together.
/// Loop 0 is the innermost. There are always at least two.
class LoopPlan {
 public:
  static constexpr int kMaxViews = 4;
  /// An offset or a stride for each operand, in elements.
  using Offsets = std::array<int64_t, kMaxViews>;

  struct Loop {
    int64_t size;
    Offsets strides;
  };

  /// Loops nest as the first view's strides do. The views broadcast to `shape`, or are larger.
  /// The dimension `skipped`, if there is one, is left to the caller.
  LoopPlan(Sizes shape, std::span<const View* const> views, int64_t skipped = -1);

  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] const Loop& operator[](int loop) const { return loops_[loop]; }

  /// The total number of iterations of the loops from `first` outward.
  [[nodiscard]] int64_t turns_from(int first) const;

  /// Each operand's offset at one of those iterations.
  [[nodiscard]] Offsets offsets_at(int first, int64_t turn) const {
    Offsets offsets{};
    for (int loop = first; loop < depth_ && turn > 0; ++loop) {
      const int64_t position = turn % loops_[loop].size;
      turn /= loops_[loop].size;
      for (int i = 0; i < kMaxViews; ++i) offsets[i] += position * loops_[loop].strides[i];
    }
    return offsets;
  }

  /// If an operand is transposed, this moves its unit-stride loop to position 1, so that a tile of
  /// the two inner loops uses whole cache lines of every operand. Returns whether it found one.
  bool pair_transposed_loops();

 private:
  void merge_loops();

  std::array<Loop, kMaxRank> loops_;
  int depth_ = 0;
};

}  // namespace wick::kernel
