// Rows of the product of a sparse matrix and a dense one: weighted sums of the dense rows.

#if defined(WICK_CPU_SIMD_SPARSE_PRODUCT_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_SPARSE_PRODUCT_INL_HPP
#undef WICK_CPU_SIMD_SPARSE_PRODUCT_INL_HPP
#else
#define WICK_CPU_SIMD_SPARSE_PRODUCT_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Computes `Vectors` vectors of one row, which share the loads of its columns and weights.
template <int Vectors, class T, class Access>
HWY_INLINE void weigh_rows(T* y, const SparseRows<T>& matrix, int64_t row, const T* x,
                           int64_t width, Access access) {
  std::array<Vec<T>, Vectors> sums;
  WICK_UNROLLED
  for (Vec<T>& sum : sums) sum = zero<T>();
  const int64_t end = matrix.starts[row + 1];
  for (int64_t entry = matrix.starts[row]; entry < end; ++entry) {
    const int64_t column = matrix.columns[entry];
    if (column == kernel::SparseProduct::kAbsent) continue;
    const Vec<T> weight = splat(matrix.weights[entry]);
    WICK_UNROLLED
    for (int v = 0; v < Vectors; ++v)
      sums[v] = hn::MulAdd(weight, access.load(x + column * width + v * kLanes<T>), sums[v]);
  }
  WICK_UNROLLED
  for (int v = 0; v < Vectors; ++v) access.store(y + v * kLanes<T>, sums[v]);
}

template <class T>
void sparse_product(T* y, const SparseRows<T>& given, const T* x, int64_t width) {
  const SparseRows<T> matrix = given;
  for (int64_t row = 0; row < matrix.count; ++row, y += width) {
    int64_t done = 0;
    for (; done + 4 * kLanes<T> <= width; done += 4 * kLanes<T>)
      weigh_rows<4>(y + done, matrix, row, x + done, width, Whole());
    for_each_vector<T>(width - done, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
      weigh_rows<1>(y + done + i, matrix, row, x + done + i, width, access);
    });
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
