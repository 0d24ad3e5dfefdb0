// Packing routines for GEMM: a row copy that pads to whole vectors, and a matrix transpose built
// from 4 × 4 transposes in registers.

#if defined(WICK_CPU_SIMD_PACK_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_PACK_INL_HPP
#undef WICK_CPU_SIMD_PACK_INL_HPP
#else
#define WICK_CPU_SIMD_PACK_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// How many rows ahead packing prefetches. It reads a short piece of each row, and the rows may be
/// pages apart, which the hardware prefetcher does not follow.
constexpr int64_t kRowsAhead = 12;

template <class T>
void pack_rows(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t rows,
               int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, to += to_stride, from += from_stride) {
    for_each_vector<T>(columns, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
      prefetch(from + i, kRowsAhead * from_stride * sizeof(T));
      Whole().store(to + i, access.load(from + i));
    });
  }
}

#if HWY_TARGET != HWY_SCALAR

// Interleaving works within 128-bit halves. So with wider vectors, rows i and i + 4 are loaded into
// the two halves of one vector, and two 4 × 4 transposes run side by side.
constexpr int64_t kBlockRows = std::min<int64_t>(kLanes<float>, 8);
constexpr int64_t kBlockColumns = 4;

HWY_INLINE void transpose_block(float* to, int64_t to_stride, const float* from,
                                int64_t from_stride) {
  const hn::FixedTag<float, kBlockRows> d;
  const hn::FixedTag<float, kBlockColumns> quad;
  const auto load = [&](int64_t row) WICK_INLINE_LAMBDA {
    const auto low = hn::LoadU(quad, from + row * from_stride);
#if HWY_MAX_BYTES >= 32
    return hn::Combine(d, hn::LoadU(quad, from + (row + 4) * from_stride), low);
#else
    return low;
#endif
  };
  const std::array rows{load(0), load(1), load(2), load(3)};
  const auto even_low = hn::InterleaveLower(d, rows[0], rows[2]);
  const auto even_high = hn::InterleaveUpper(d, rows[0], rows[2]);
  const auto odd_low = hn::InterleaveLower(d, rows[1], rows[3]);
  const auto odd_high = hn::InterleaveUpper(d, rows[1], rows[3]);
  hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, to);
  hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d, to + 3 * to_stride);
}

#endif

template <class T>
void transpose(T* to, int64_t to_stride, const T* from, int64_t from_stride, int64_t rows,
               int64_t columns) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) == 4) {
    if (rows >= kBlockRows && columns >= kBlockColumns) {
      // The last blocks overlap those before them, so the edges need no scalar code.
      for (int64_t row = 0; row < rows; row += kBlockRows) {
        const int64_t i = std::min(row, rows - kBlockRows);
        for (int64_t column = 0; column < columns; column += kBlockColumns) {
          const int64_t j = std::min(column, columns - kBlockColumns);
          transpose_block(to + j * to_stride + i, to_stride, from + i * from_stride + j,
                          from_stride);
        }
      }
      return;
    }
  }
#endif
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
