// The micro-kernel of paged attention. It has the GEMM's register tile, but reads B in place and
// widens half floats as it loads them.

// Under a sanitizer, some of Highway's ops assert through libhwy, which Wick does not link.
#define HWY_IS_DEBUG_BUILD 0

#include "cpu/simd/pages.hpp"

#include "cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTileVectors = HWY_ARCH_X86 && HWY_TARGET != HWY_AVX3 ? 2 : 4;

template <class Stored, int Rows, int Vectors, class Access>
HWY_INLINE void multiply_tile(const PageProduct& p, int64_t row, int64_t column, Access access) {
  constexpr int64_t kStep = kLanes<float>;
  float* c = p.c + row * p.c_stride + column;
  const float* a = p.a + row * p.a_stride;
  const Stored* b = reinterpret_cast<const Stored*>(p.b) + column;
  const auto ahead = static_cast<int64_t>(reinterpret_cast<std::uintptr_t>(p.next) -
                                          reinterpret_cast<std::uintptr_t>(p.b));
  std::array<std::array<Vec<float>, Vectors>, Rows> sums;
  WICK_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    WICK_UNROLLED
    for (int j = 0; j < Vectors; ++j)
      sums[i][j] = p.overwrites ? zero<float>() : Whole().load(c + i * p.c_stride + j * kStep);
  }
  for (int64_t k = 0; k < p.depth; ++k, b += p.columns) {
    std::array<Vec<float>, Vectors> parts;
    WICK_UNROLLED
    for (int j = 0; j < Vectors; ++j) {
      if (j * kStep * sizeof(Stored) % 64 == 0) prefetch(b + j * kStep, ahead);
      parts[j] = load_stored(b + j * kStep, access);
    }
    WICK_UNROLLED
    for (int i = 0; i < Rows; ++i) {
      const Vec<float> factor = splat(a[i * p.a_stride + k]);
      WICK_UNROLLED
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(factor, parts[j], sums[i][j]);
    }
  }
  WICK_UNROLLED
  for (int i = 0; i < Rows; ++i) {
    WICK_UNROLLED
    for (int j = 0; j < Vectors; ++j) Whole().store(c + i * p.c_stride + j * kStep, sums[i][j]);
  }
}

template <class Stored, int Rows>
void multiply_rows(const PageProduct& given, int64_t row) {
  const PageProduct p = given;
  constexpr int64_t kStep = kLanes<float>;
  int64_t column = 0;
  for (; column + kTileVectors * kStep <= p.columns; column += kTileVectors * kStep)
    multiply_tile<Stored, Rows, kTileVectors>(p, row, column, Whole());
  for (; column + kStep <= p.columns; column += kStep)
    multiply_tile<Stored, Rows, 1>(p, row, column, Whole());
  if (column < p.columns) {
    for (int i = 0; i < Rows; ++i)
      multiply_tile<Stored, 1, 1>(p, row + i, column, Part{p.columns - column});
  }
}

template <class Stored>
void multiply_page(const PageProduct& p) {
  constexpr std::array kByRows{multiply_rows<Stored, 1>, multiply_rows<Stored, 2>,
                               multiply_rows<Stored, 3>, multiply_rows<Stored, 4>,
                               multiply_rows<Stored, 5>, multiply_rows<Stored, kMR>};
  // The rows are shared evenly, because a tile of one or two has too few sums to hide FMA's
  // latency.
  for (int64_t row = 0, tiles = ceil_div(p.rows, kMR); tiles > 0; --tiles) {
    const int64_t rows = p.rows - row == tiles * kMR ? kMR : (p.rows - row) / tiles;
    kByRows[rows - 1](p, row);
    row += rows;
  }
}

template <class Stored>
void store_in_page(std::byte* page, int64_t stride, const float* from, int64_t count) {
  constexpr int64_t kStep = kLanes<float>;
  auto* to = reinterpret_cast<Stored*>(page);
  int64_t i = 0;
  if constexpr (WICK_HAS_VECTORS && detail::HalfFloat<Stored>) {
    for (std::array<Stored, kStep> rounded; i + kStep <= count; i += kStep) {
      store_rounded(rounded.data(), Whole().load(from + i));
      for (int64_t j = 0; j < kStep; ++j) to[(i + j) * stride] = rounded[j];
    }
  }
  for (; i < count; ++i) to[i * stride] = Stored(from[i]);
}

PageRoutines make_page_routines(DType dtype) {
  if (dtype == DType::Float16) return {multiply_page<Float16>, store_in_page<Float16>};
  if (dtype == DType::BFloat16) return {multiply_page<BFloat16>, store_in_page<BFloat16>};
  return {multiply_page<float>, store_in_page<float>};
}

}  // namespace
}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

PageRoutines page_routines(DType dtype) { return WICK_FOR_TARGET(make_page_routines)(dtype); }

}  // namespace wick::cpu

#endif
