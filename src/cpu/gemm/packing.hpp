// Packing that a GEMM task does for itself: it copies blocks of A and B into scratch memory, in the
// layouts that the micro-kernel reads fastest.
#pragma once

#include "cpu/allocator.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/gemm/task_grid.hpp"

namespace wick::cpu {

/// Copies `rows` × `kc` elements of A into contiguous rows. Only an A that is not row-major, such
/// as a transposed one, needs this: read in place, it would cost a cache line for each step along
/// K, and again for each panel of B.
template <class T>
Matrix<T> pack_a(const Matrix<T>& a, int64_t rows, int64_t kc, T* to) {
  if (a.row_stride == 1) {
    routines<T>().transpose(to, kc, a.data, a.column_stride, kc, rows);
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < kc; ++j) to[i * kc + j] = *a.at(i, j).data;
    }
  }
  return {.data = to, .row_stride = kc, .column_stride = 1};
}

/// Packs one block of B at a time, after widening it if B holds half floats or int8. Each thread
/// has its own.
template <class T>
class PackerOfB {
 public:
  /// Blocks have at most `kc` rows and `nc` columns.
  PackerOfB(const GemmProblem<T>& p, int64_t kc, int64_t nc)
      : p_(p), packed_(Panels<T>::packed_size(kc, nc)), widened_(p.b_is_narrow() ? kc * nc : 0) {}

  /// The task's columns of the `kc` rows of B from `k` on. They stay valid until the next call.
  [[nodiscard]] Panels<T> block(const GemmTask& task, int64_t k, int64_t kc) const {
    const Matrix<T> b = p_.b_is_narrow() ? p_.widened_b(task.batch, k, task.column, kc,
                                                        task.columns, widened_.data())
                                         : p_.b(task.batch).at(k, task.column);
    // With at most MR rows, the packed copy would be read only once, so packing cannot pay.
    if (task.rows <= kMR && b.column_stride == 1 && task.columns % routines<T>().lanes == 0) {
      return Panels<T>::in_place(b);
    }
    const auto panels = Panels<T>::packed(packed_.data(), kc, task.columns);
    panels.pack(b, kc, task.columns);
    return panels;
  }

 private:
  const GemmProblem<T>& p_;
  Buffer<T> packed_;
  Buffer<T> widened_;
};

}  // namespace wick::cpu
