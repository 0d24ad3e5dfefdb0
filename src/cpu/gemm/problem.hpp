// The operands of a batched GEMM, C[m, n] = A[m, k] × B[k, n], as typed, strided matrices.
// The kernel's operands are c <- a, b, bias?, residual?. The epilogue reads the last two.
#pragma once

#include "cpu/epilogue.hpp"
#include "cpu/gemm/panels.hpp"
#include "cpu/working_type.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

template <class T>
struct GemmProblem {
  GemmProblem(const kernel::Gemm& gemm, const kernel::Operands& operands)
      : a_view(operands.in(0)),
        b_view(operands.in(1)),
        c(operands.out().as<T>()),
        epilogue(operands, gemm.activation, b_view.sizes.back()),
        bias(epilogue.early_bias()),
        m(a_view.sizes.end()[-2]),
        n(b_view.sizes.back()),
        k(a_view.sizes.back()),
        batches(operands.out().count / (m * n)) {}

  /// Where one matrix of a batch starts, in elements.
  static int64_t offset(const kernel::View& view, int64_t batch) {
    int64_t offset = 0;
    for (int64_t dim = std::ssize(view.sizes) - 3; dim >= 0; --dim) {
      offset += batch % view.sizes[dim] * view.strides[dim];
      batch /= view.sizes[dim];
    }
    return offset;
  }
  static Matrix<T> matrix(const kernel::View& view, int64_t batch) {
    return {view.as<T>() + offset(view, batch), view.strides.end()[-2], view.strides.back()};
  }
  [[nodiscard]] Matrix<T> a(int64_t batch) const { return matrix(a_view, batch); }
  [[nodiscard]] Matrix<T> b(int64_t batch) const { return matrix(b_view, batch); }

  /// Whether B holds half floats, and so must be read through `widened_b`.
  [[nodiscard]] bool b_is_narrow() const { return b_view.dtype != dtype_of<T>(); }
  [[nodiscard]] bool b_is_column_major() const { return b_view.strides.end()[-2] == 1; }

  /// Converts the block of B that starts at `row` and `column` to `T`, in `scratch`. The copy is
  /// column-major if B is, and row-major otherwise.
  Matrix<T> widened_b(int64_t batch, int64_t row, int64_t column, int64_t rows, int64_t columns,
                      T* scratch) const {
    const int64_t down = b_view.strides.end()[-2];
    const int64_t across = b_view.strides.back();
    std::byte* data = b_view.data + (offset(b_view, batch) + row * down + column * across) *
                                        element_size(b_view.dtype);
    if (b_is_column_major()) {
      widen(scratch, {data, columns, across, rows, 1});
      return {.data = scratch, .row_stride = 1, .column_stride = rows};
    }
    widen(scratch, {data, rows, down, columns, across});
    return {.data = scratch, .row_stride = columns, .column_stride = 1};
  }

  const kernel::View& a_view;
  const kernel::View& b_view;
  decltype(Converter<T>::load) widen = b_is_narrow() ? converter<T>(b_view.dtype).load : nullptr;
  T* c;
  Epilogue<T> epilogue;
  /// The bias that the kernel adds before the epilogue, or null.
  const T* bias;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batches;
};

}  // namespace wick::cpu
