// Matrix-vector products (GEMV), for an A of up to `kMaxGemvRows` rows and a column-major B, such
// as a linear layer's weight in decoding. Each element of C is one dot product. The time goes into
// reading B from memory, so B is read once, in place, and never packed.
#pragma once

#include <algorithm>

#include "cpu/allocator.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {

/// Computes `columns` columns of C from `first` on, without bias or epilogue. `a` is contiguous.
template <class T>
void gemv_columns(const GemmProblem<T>& p, const T* a, int64_t batch, int64_t first,
                  int64_t columns) {
  const auto multiply = [&]<class Weight>(const GemvRoutines<T, Weight>& by_rows, Weight) {
    const int64_t stride = p.b_view.strides.back();
    const Weight* b = p.b_view.template as<Weight>() + p.offset(p.b_view, batch) + first * stride;
    by_rows[p.m - 1](p.c + batch * p.m * p.n + first, p.n, a, b, stride, columns, p.k);
  };
  if constexpr (std::same_as<T, float>) {
    if (p.b_view.dtype == DType::BFloat16) return multiply(target().bfloat16_gemv, BFloat16());
    if (p.b_view.dtype == DType::Float16) return multiply(target().float16_gemv, Float16());
  }
  multiply(routines<T>().gemv, T());
}

template <class T>
void gemv(const GemmProblem<T>& p) {
  // A task's columns are a multiple of 4, which is the most that the vector routine takes at once.
  const int64_t width =
      std::clamp<int64_t>(round_up(p.n * p.batches / available_threads(), 4), 4, 32);
  const int64_t blocks = ceil_div(p.n, width);
  parallel_for(p.batches * blocks, grain_for(width * p.k), [&](int64_t begin, int64_t end) {
    const Buffer<T> copy_of_a(p.m * p.k);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t batch = task / blocks;
      const int64_t first = task % blocks * width;
      const Matrix<T> a = p.a(batch);
      // A strided A is copied once for each matrix of the batch that this thread meets.
      const bool contiguous = a.column_stride == 1 && (p.m == 1 || a.row_stride == p.k);
      for (int64_t i = 0; !contiguous && (task == begin || first == 0) && i < p.m; ++i) {
        for (int64_t j = 0; j < p.k; ++j) copy_of_a[i * p.k + j] = *a.at(i, j).data;
      }

      const int64_t columns = std::min(width, p.n - first);
      T* c = p.c + batch * p.m * p.n + first;
      gemv_columns(p, contiguous ? a.data : copy_of_a.data(), batch, first, columns);
      for (int64_t i = 0; p.bias != nullptr && i < p.m; ++i) {
        for (int64_t j = 0; j < columns; ++j) c[i * p.n + j] += p.bias[first + j];
      }
      p.epilogue(c, p.m, columns);
    }
  });
}

}  // namespace wick::cpu
