// The blocked GEMM, C = A × B, in the style of GotoBLAS and BLIS. Its loop nest, outermost first:
//
//   for each MC × NC block of C, in parallel                     task_grid.hpp
//   │ for each KC block of K                                     this file
//   │ │ pack KC × NC of B into panels of NR columns: in L2       packing.hpp, prepacked_weight.hpp
//   │ │ for each group of 4 × MR rows                            this file
//   │ │ │ pack the group's part of A, unless it is row-major     packing.hpp
//   │ │ │ for each strip of MR rows: MR × KC of A is in L1       block_product.hpp
//   │ │ │ │ for each panel of B                                  simd/gemm-inl.hpp
//   │ │ │ │ │ micro-kernel: MR × NR of C, in registers, over KC
//   │ │ │ after the last KC block, run the rest of the epilogue  cpu/epilogue.hpp
//
// A strip of A stays in L1 while the panels of B stream past it from L2, so unlike in BLIS, a
// row-major A needs no packing. Each KC block is summed from zero and then added to C. KC depends
// on K alone, so neither the thread count nor prepacking changes any result.
#pragma once

#include <algorithm>
#include <array>

#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/gemm/packing.hpp"
#include "cpu/gemm/prepacked_weight.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/gemm/task_grid.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {

template <class T>
class BlockedGemm {
 public:
  /// `b_is_weight` says that B will probably be used again unchanged, so it may be prepacked.
  BlockedGemm(const GemmProblem<T>& p, bool b_is_weight, const MicroKernels<T>& micro_kernels)
      : p_(p),
        micro_kernels_(micro_kernels),
        kc_(even_block_size(p.k, kMaxKC)),
        a_fits_in_l2_(p.m * p.k <= kMaxKC * max_nc()),
        weight_(p, kc_, b_is_weight),
        source_(choose_source()) {}

  void run() const {
    const TaskGrid<T> grid(p_, kc_, source_);
    const int64_t nc = grid.nc();
    parallel_for(grid.count(), grain_for_products(grid.mc() * nc * p_.k),
                 [&](int64_t begin, int64_t end) {
                   // With a prepacked B the packer is never used, so it gets no scratch memory.
                   const PackerOfB<T> packer(p_, kc_, weight_.is_packed() ? 0 : nc);
                   for (int64_t task = begin; task < end; ++task) run_task(grid[task], packer);
                 });
  }

 private:
  /// The rows that are packed together, and whose epilogue runs together while they are in cache.
  static constexpr int64_t kGroupRows = 4 * kMR;

  [[nodiscard]] SourceOfB choose_source() const {
    if (!weight_.is_packed()) return SourceOfB::PackedByTask;
    // Up to this MC, one task can take all rows of A, and then reads each block of B only once.
    const bool a_is_small = a_fits_in_l2_ && p_.m <= kMCWhenPrepacked;
    return a_is_small ? SourceOfB::PrepackedAndStreamed : SourceOfB::Prepacked;
  }

  void run_task(const GemmTask& task, const PackerOfB<T>& packer) const {
    alignas(64) std::array<T, kGroupRows * kMaxKC> packed_a;
    std::array<const T*, kGroupRows> a_rows;
    std::array<T*, kGroupRows> c_rows;
    T* c = p_.c + (task.batch * p_.m + task.row) * p_.n;
    const Matrix<T> all_of_a = p_.a(task.batch);

    // The loop runs once even if K is 0, so that C still gets its bias and its epilogue.
    for (int64_t k = 0; k == 0 || k < p_.k; k += kc_) {
      const int64_t kc = std::min(kc_, p_.k - k);
      const Segment segment{.offset = 0, .length = kc};
      const bool is_last = k + kc_ >= p_.k;
      const Panels<T> b =
          weight_.is_packed() ? weight_.block(k, task.column) : packer.block(task, k, kc);
      for (int64_t row = 0; row < task.rows; row += kGroupRows) {
        const int64_t rows = std::min(kGroupRows, task.rows - row);
        Matrix<T> a = all_of_a.at(task.row + row, k);
        const bool a_is_row_major = a.column_stride == 1;
        // The next rows of A are prefetched only if they are read in place, from beyond L2.
        const PrefetchHints prefetch{
            .next = next_operand(task, a, row, k, kc),
            .a_row_stride = !a_fits_in_l2_ && a_is_row_major ? a.row_stride : 0};
        if (!a_is_row_major) a = pack_a(a, rows, kc, packed_a.data());
        for (int64_t i = 0; i < rows; ++i) {
          a_rows[i] = a.at(i, 0).data;
          c_rows[i] = c + (row + i) * p_.n;
        }
        BlockProduct<T>{
            .a = {.rows = std::span(a_rows).first(rows), .segments = {&segment, 1}},
            .b = b,
            .c = {.rows = c_rows.data(), .first_column = task.column, .columns = task.columns},
            .bias = p_.bias,
            .accumulate = k > 0,
            .finish = is_last ? p_.epilogue.finish() : Finish<T>{},
            .prefetch = prefetch,
            .micro_kernels = micro_kernels_}
            .run();
        if (is_last) p_.epilogue.after_finish(c_rows[0] + task.column, rows, task.columns);
      }
    }
  }

  /// What to prefetch during the group at `row`, whose part of A is `a`. For a transposed A, that
  /// is the next group's part. Otherwise it is this group's share of the next streamed block of B.
  [[nodiscard]] Prefetch next_operand(const GemmTask& task, const Matrix<T>& a, int64_t row,
                                      int64_t k, int64_t kc) const {
    if (a.column_stride != 1 && a.row_stride == 1) {
      return Prefetch::strided(reinterpret_cast<std::uintptr_t>(a.data) + kGroupRows * sizeof(T),
                               kc, a.column_stride * sizeof(T));
    }
    if (source_ != SourceOfB::PrepackedAndStreamed) return {};
    return weight_.next_block(task, k, row / kGroupRows, ceil_div(task.rows, kGroupRows));
  }

  const GemmProblem<T>& p_;
  const MicroKernels<T>& micro_kernels_;
  int64_t kc_;
  /// Whether all of A is no larger than one KC × NC block of B, which is sized to half of L2.
  bool a_fits_in_l2_;
  PrepackedWeight<T> weight_;
  SourceOfB source_;
};

}  // namespace wick::cpu
