// Schedules a blocked GEMM: cuts C into a grid of MC × NC blocks, each of which is one task for the
// thread pool. K is never split among threads, so the grid changes no result.
#pragma once

#include <algorithm>
#include <numeric>

#include "cpu/gemm/block_sizes.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {

/// MC when each task packs its own blocks of B. Packing a block costs about as much as multiplying
/// 8 rows by it, so this many rows keep packing below 1% of the work.
constexpr int64_t kMCWhenPacking = 172 * kMR;
/// MC when B is prepacked. Small tasks then cost little, and let a fast thread help a slow one.
constexpr int64_t kMCWhenPrepacked = 44 * kMR;
/// MC when B is prepacked and K fits in one KC block. Tasks can be smaller still, because the next
/// task down finds the same block of B in the cache.
constexpr int64_t kMCWhenShallow = 12 * kMR;
/// NC when B streams from memory, or NR if that is larger. It is small because a thread's first
/// block cannot be prefetched.
constexpr int64_t kNCWhenStreaming = 32;

/// Where the tasks get their blocks of B.
enum class SourceOfB : std::uint8_t {
  /// There is no cached pack, so each task packs its own blocks.
  PackedByTask,
  /// B is prepacked, and A is large. Each block of B serves so many rows that the wait for it does
  /// not matter.
  Prepacked,
  /// B is prepacked, and A is small enough to stay in the cache. The time then goes into reading B
  /// from memory, so each block is prefetched during the one before.
  PrepackedAndStreamed
};

/// One block of one matrix of C.
struct GemmTask {
  int64_t batch;
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t columns;
};

template <class T>
class TaskGrid {
 public:
  /// Tasks in one row of the grid all read the same part of A, and tasks in one column the same
  /// part of B. This tries a few grids, and takes the one whose estimated time is least.
  TaskGrid(const GemmProblem<T>& p, int64_t kc, SourceOfB source)
      : p_(p), nr_(routines<T>().nr), panels_(ceil_div(p.n, nr_)) {
    const int64_t threads =
        std::clamp<int64_t>(p.m * p.n * p.k / kMinMultiplyAddsPerThread, 1, available_threads());
    const int64_t wanted = ceil_div(threads, p.batches);
    // An operand that a task must pack counts three times as much as one that it only reads.
    const int64_t a_cost = p.a_view.strides.back() == 1 ? 1 : 3;
    const int64_t b_cost = source == SourceOfB::PackedByTask ? 3 : 1;
    const int64_t nc = source == SourceOfB::PrepackedAndStreamed ? kNCWhenStreaming : max_nc();
    const int64_t least_across = std::min(panels_, ceil_div(p.n, nc));
    const int64_t least_down = ceil_div(p.m, max_mc(source, /*has_one_kc_block=*/p.k <= kc));
    int64_t best = INT64_MAX;
    for (int64_t across = least_across; across <= std::min(panels_, least_across + wanted);
         ++across) {
      // With two tasks for each thread or fewer, their number must divide evenly among the threads.
      const int64_t down = across * least_down >= 2 * wanted + 1
                               ? least_down
                               : round_up(least_down, wanted / std::gcd(across, wanted));
      const int64_t rows = round_up(ceil_div(p.m, down), kMR);
      const int64_t columns = ceil_div(panels_, across) * nr_;
      // This is a task's time for each step along K, in units of 16 multiply-adds.
      const int64_t task = std::min(rows, p.m) * (columns / 16 + a_cost) + columns * b_cost / 2;
      const int64_t time = task * ceil_div(across * ceil_div(p.m, rows), wanted);
      if (time >= best) continue;
      best = time;
      across_ = across;
      mc_ = rows;
    }
    down_ = ceil_div(p.m, mc_);
  }

  [[nodiscard]] int64_t count() const { return p_.batches * down_ * across_; }
  /// No task has more rows than `mc` or more columns than `nc`.
  [[nodiscard]] int64_t mc() const { return mc_; }
  [[nodiscard]] int64_t nc() const { return ceil_div(panels_, across_) * nr_; }

  /// Tasks are numbered down the columns of the grid, so that successive ones share their B.
  [[nodiscard]] GemmTask operator[](int64_t index) const {
    const int64_t row = index % down_ * mc_;
    const int64_t grid_column = index / down_ % across_;
    const int64_t column = panels_ * grid_column / across_ * nr_;
    const int64_t end = std::min(p_.n, panels_ * (grid_column + 1) / across_ * nr_);
    return {.batch = index / across_ / down_,
            .row = row,
            .rows = std::min(mc_, p_.m - row),
            .column = column,
            .columns = end - column};
  }

 private:
  static int64_t max_mc(SourceOfB source, bool has_one_kc_block) {
    if (source == SourceOfB::PackedByTask) return kMCWhenPacking;
    return source == SourceOfB::Prepacked && has_one_kc_block ? kMCWhenShallow : kMCWhenPrepacked;
  }

  const GemmProblem<T>& p_;
  int64_t nr_;
  /// The number of NR-wide panels in B.
  int64_t panels_;
  /// The number of tasks across and down one matrix of C.
  int64_t across_ = 0;
  int64_t down_ = 0;
  int64_t mc_ = 0;
};

}  // namespace wick::cpu
