// The GEMV kernel: dot products of up to four rows of A with the contiguous columns of B, with
// vectors along K. B may hold half floats, which are widened as they are loaded.

#if defined(WICK_CPU_SIMD_GEMV_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_GEMV_INL_HPP
#undef WICK_CPU_SIMD_GEMV_INL_HPP
#else
#define WICK_CPU_SIMD_GEMV_INL_HPP
#endif

#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Computes `Rows` × `Columns` dot products together, so that they share their loads. It prefetches
/// the columns that are two blocks ahead.
template <class T, int Rows, int Columns, class Weight>
HWY_INLINE void dot_block(T* c, int64_t c_stride, const T* a, const Weight* b, int64_t b_stride,
                          int64_t depth) {
  // Each lane adds at most 256 terms before it joins the total, which bounds the rounding error as
  // KC does in the blocked GEMM.
  constexpr int64_t kBlock = 256 * kLanes<T>;
  // Adjacent columns are prefetched as one stream, in the order of memory, which DRAM serves
  // faster.
  const bool adjacent = b_stride == depth;
  const int64_t column_pace = adjacent ? kLanes<T> : b_stride;
  const int64_t depth_pace = adjacent ? Columns : 1;
  std::array<std::array<T, Columns>, Rows> totals{};
  for (int64_t first = 0; first < depth; first += kBlock) {
    std::array<std::array<Vec<T>, Columns>, Rows> sums;
    WICK_UNROLLED
    for (auto& row : sums) {
      WICK_UNROLLED
      for (Vec<T>& sum : row) sum = zero<T>();
    }
    for_each_vector<T>(
        std::min(kBlock, depth - first), [&](int64_t k, auto access) WICK_INLINE_LAMBDA {
          WICK_UNROLLED
          for (int j = 0; j < Columns; ++j) {
            prefetch(b, (2 * Columns * b_stride + j * column_pace + (first + k) * depth_pace) *
                            int64_t{sizeof(Weight)});
            const Vec<T> b_part = load_stored(b + j * b_stride + first + k, access);
            WICK_UNROLLED
            for (int i = 0; i < Rows; ++i) {
              sums[i][j] = hn::MulAdd(access.load(a + i * depth + first + k), b_part, sums[i][j]);
            }
          }
        });
    WICK_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      WICK_UNROLLED
      for (int j = 0; j < Columns; ++j) totals[i][j] += lane_sum(sums[i][j]);
    }
  }
  for (int i = 0; i < Rows; ++i) std::copy_n(totals[i].data(), Columns, c + i * c_stride);
}

template <class T, int Rows, class Weight>
void gemv(T* c, int64_t c_stride, const T* a, const Weight* b, int64_t b_stride, int64_t columns,
          int64_t depth) {
  // That makes at most 8 accumulators, which leaves half of AVX2's registers for the loads.
  constexpr int kColumns = Rows <= 2 ? 4 : 2;
  int64_t j = 0;
  for (; j + kColumns <= columns; j += kColumns) {
    dot_block<T, Rows, kColumns>(c + j, c_stride, a, b + j * b_stride, b_stride, depth);
  }
  for (; j < columns; ++j)
    dot_block<T, Rows, 1>(c + j, c_stride, a, b + j * b_stride, b_stride, depth);
}

template <class T, class Weight>
constexpr GemvRoutines<T, Weight> kGemvRoutines{gemv<T, 1, Weight>, gemv<T, 2, Weight>,
                                                gemv<T, 3, Weight>, gemv<T, 4, Weight>};

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
