// GEMV in both directions, SYMV, Householder reflections and Givens rotations, for real rows.

// Under a sanitizer, some of Highway's ops assert through libhwy, which Wick does not link.
#define HWY_IS_DEBUG_BUILD 0

#include "cpu/simd/row_routines.hpp"

#include <cmath>

#include "cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/row_routines.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {
namespace {

/// Four rows share each load of the vector, and their four sums hide the FMA's latency.
constexpr int kRowsTogether = 4;

template <class T, int Rows>
HWY_INLINE std::array<T, Rows> dots_of_rows(const T* a, int64_t stride, const T* x, int64_t count) {
  // Long rows are summed in runs, so that the rounding error of a tall matrix stays small.
  constexpr int64_t kRun = 256 * kLanes<T>;
  std::array<T, Rows> totals{};
  for (int64_t first = 0; first < count; first += kRun) {
    std::array<Vec<T>, Rows> sums;
    WICK_UNROLLED
    for (Vec<T>& sum : sums) sum = zero<T>();
    const auto add = [&](int64_t j, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> factor = access.load(x + first + j);
      WICK_UNROLLED
      for (int i = 0; i < Rows; ++i)
        sums[i] = hn::MulAdd(access.load(a + i * stride + first + j), factor, sums[i]);
    };
    for_each_vector<T>(std::min(kRun, count - first), add);
    WICK_UNROLLED
    for (int i = 0; i < Rows; ++i) totals[i] += lane_sum(sums[i]);
  }
  return totals;
}

/// Calls `body(row, count)` on groups of rows, where `count` is a compile-time constant.
template <class Body>
HWY_INLINE void for_each_group(int64_t rows, const Body& body) {
  int64_t row = 0;
  for (; row + kRowsTogether <= rows; row += kRowsTogether)
    body(row, std::integral_constant<int, kRowsTogether>());
  for (; row < rows; ++row) body(row, std::integral_constant<int, 1>());
}

template <class T>
void dots(T* y, RowBlock<T> a, const T* x) {
  for_each_group(a.rows, [&](int64_t row, auto count) WICK_INLINE_LAMBDA {
    const auto sums = dots_of_rows<T, count()>(a.data + row * a.stride, a.stride, x, a.columns);
    std::copy(sums.begin(), sums.end(), y + row);
  });
}

template <class T>
void reflect(RowBlock<T> a, const T* v, T tau) {
  for_each_group(a.rows, [&](int64_t row, auto count) WICK_INLINE_LAMBDA {
    constexpr int kRows = count();
    T* rows = a.data + row * a.stride;
    const auto sums = dots_of_rows<T, kRows>(rows, a.stride, v, a.columns);
    for_each_vector<T>(a.columns, [&](int64_t j, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> direction = access.load(v + j);
      WICK_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        T* at = rows + i * a.stride + j;
        access.store(at, hn::NegMulAdd(splat(tau * sums[i]), direction, access.load(at)));
      }
    });
  });
}

/// One pass over the triangle serves both its rows and their mirror images.
template <class T>
void hermitian_product(T* y, RowBlock<T> a, const T* x) {
  for_each_group(a.rows, [&](int64_t row, auto count) WICK_INLINE_LAMBDA {
    constexpr int kRows = count();
    const T* rows = a.data + row * a.stride;
    std::array<Vec<T>, kRows> sums;
    std::array<T, kRows> factors;
    WICK_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      sums[i] = zero<T>();
      factors[i] = x[row + i];
    }
    const int64_t first = row + kRows;
    for_each_vector<T>(a.columns - first, [&](int64_t j, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> factor = access.load(x + first + j);
      Vec<T> mirrored = access.load(y + first + j);
      WICK_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> entries = access.load(rows + i * a.stride + first + j);
        sums[i] = hn::MulAdd(entries, factor, sums[i]);
        mirrored = hn::MulAdd(entries, splat(factors[i]), mirrored);
      }
      access.store(y + first + j, mirrored);
    });
    WICK_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      T sum = lane_sum(sums[i]);
      WICK_UNROLLED
      for (int j = 0; j < kRows; ++j)
        sum += rows[std::min(i, j) * a.stride + row + std::max(i, j)] * factors[j];
      y[row + i] += sum;
    }
  });
}

/// `subtract` for so many vectors of columns, of which `last` accesses the last.
template <class T, int Vectors, class Access>
HWY_INLINE void subtract_in_registers(T* y, const T* a, int64_t rows, int64_t columns,
                                      int64_t stride, const T* factors, T divisor, Access last) {
  std::array<Vec<T>, Vectors> sums;
  const auto for_each_sum = [&](const auto& step) WICK_INLINE_LAMBDA {
    WICK_UNROLLED
    for (int v = 0; v < Vectors - 1; ++v) step(sums[v], v * kLanes<T>, Whole());
    step(sums[Vectors - 1], (Vectors - 1) * kLanes<T>, last);
  };
  for_each_sum([&](Vec<T>& sum, int64_t j, auto access)
                   WICK_INLINE_LAMBDA { sum = access.load(y + j); });
  for (int64_t i = 0; i < rows; ++i, a += stride) {
    const Vec<T> factor = splat(factors[i]);
    for_each_sum([&](Vec<T>& sum, int64_t j, auto access)
                     WICK_INLINE_LAMBDA { sum = hn::NegMulAdd(factor, access.load(a + j), sum); });
  }
  if (divisor != 1) {
    for_each_sum([&](Vec<T>& sum, auto... /*place*/)
                     WICK_INLINE_LAMBDA { sum = hn::Div(sum, splat(divisor)); });
  }
  // The next call often loads this row, and a masked store cannot be forwarded to a load.
  for_each_sum([&](Vec<T>& sum, int64_t j, auto access) WICK_INLINE_LAMBDA {
    j + kLanes<T> <= columns ? Whole().store(y + j, sum) : access.store(y + j, sum);
  });
}

template <class T>
void subtract(T* y, RowBlock<T> a, const T* factors, T divisor) {
  constexpr int64_t kStep = kLanes<T>;
  // Long rows are read a few at a time, as streams that the hardware prefetcher can follow.
  const int64_t group = a.columns > 32 * kStep ? 8 : std::max<int64_t>(a.rows, 1);
  for (int64_t row = 0; row == 0 || row < a.rows; row += group) {
    const int64_t rows = std::min(group, a.rows - row);
    const T by = row + rows == a.rows ? divisor : 1;
    int64_t j = 0;
    const auto take = [&](auto vectors, auto last) WICK_INLINE_LAMBDA {
      subtract_in_registers<T, vectors()>(y + j, a.data + row * a.stride + j, rows, a.columns - j,
                                          a.stride, factors + row, by, last);
      j += vectors() * kStep;
    };
    while (j + 8 * kStep <= a.columns) take(std::integral_constant<int, 8>(), Whole());
    while (j < a.columns) {
      const int64_t vectors = std::min<int64_t>(4, ceil_div(a.columns - j, kStep));
      const Part last{std::min(kStep, a.columns - j - (vectors - 1) * kStep)};
      switch (vectors) {
        case 1: take(std::integral_constant<int, 1>(), last); break;
        case 2: take(std::integral_constant<int, 2>(), last); break;
        case 3: take(std::integral_constant<int, 3>(), last); break;
        default: take(std::integral_constant<int, 4>(), last);
      }
    }
  }
}

template <class T>
int64_t largest(const T* x, int64_t count) {
  Vec<T> peaks = zero<T>();
  for_each_vector<T>(count, [&](int64_t j, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> sizes = hn::Abs(access.load(x + j));
    peaks = hn::IfThenElse(hn::Gt(sizes, peaks), sizes, peaks);
  });
  const Vec<T> peak = hn::MaxOfLanes(Tag<T>(), peaks);
  int64_t j = 0;
  while (j + kLanes<T> <= count &&
         hn::AllFalse(Tag<T>(), hn::Eq(hn::Abs(Whole().load(x + j)), peak)))
    j += kLanes<T>;
  while (j < count && std::abs(x[j]) != hn::GetLane(peak)) ++j;
  return j < count ? j : 0;
}

/// A strip is 4 vectors wide, because each rotation waits for an FMA of the one before.
constexpr int kStripVectors = 4;

/// The rotations of the pairs of rows from `first` to `last`. The row that two rotations share
/// stays in registers.
template <class T>
HWY_INLINE void rotate_rows(T* strip, const Givens<T>* rotation, int64_t first, int64_t last) {
  constexpr int64_t kWidth = kStripVectors * kLanes<T>;
  T* row = strip + first * kWidth;
  std::array<Vec<T>, kStripVectors> x;
  WICK_UNROLLED
  for (int v = 0; v < kStripVectors; ++v) x[v] = Whole().load(row + v * kLanes<T>);
  for (; first < last; ++first, ++rotation, row += kWidth) {
    const Vec<T> cosine = splat(rotation->cosine);
    const Vec<T> sine = splat(rotation->sine);
    WICK_UNROLLED
    for (int v = 0; v < kStripVectors; ++v) {
      const Vec<T> y = Whole().load(row + kWidth + v * kLanes<T>);
      Whole().store(row + v * kLanes<T>, hn::MulAdd(cosine, x[v], hn::Mul(sine, y)));
      x[v] = hn::NegMulAdd(sine, x[v], hn::Mul(cosine, y));
    }
  }
  WICK_UNROLLED
  for (int v = 0; v < kStripVectors; ++v) Whole().store(row + v * kLanes<T>, x[v]);
}

/// Applies the sweeps as a wavefront: each follows one row behind the one before, so a group of
/// them passes over rows that are in L1. The 96 rows of a wave take 24 KB with AVX-512.
template <class T>
void rotate(T* strip, std::span<const Sweep<T>> sweeps) {
  constexpr int64_t kSweepsInWave = 32;
  constexpr int64_t kWaveStep = 64;
  for (int64_t start = 0; start < std::ssize(sweeps); start += kSweepsInWave) {
    const auto group =
        sweeps.subspan(start, std::min<int64_t>(kSweepsInWave, std::ssize(sweeps) - start));
    int64_t top = group[0].first;
    int64_t bottom = 0;
    for (const Sweep<T>& sweep : group) {
      top = std::min(top, sweep.first);
      bottom = std::max(bottom, sweep.last);
    }
    for (int64_t wave = top; wave < bottom + kSweepsInWave; wave += kWaveStep) {
      int64_t lagged = wave;
      for (const Sweep<T>& sweep : group) {
        const int64_t first = std::max(sweep.first, lagged);
        const int64_t last = std::min(sweep.last, lagged + kWaveStep);
        if (first < last) rotate_rows(strip, sweep.rotations + (first - sweep.first), first, last);
        --lagged;
      }
    }
  }
}

template <class T>
RowRoutines<T> make_row_routines() {
  return {dots<T>, subtract<T>, reflect<T>, hermitian_product<T>, largest<T>};
}

template <class T>
RotationRoutines<T> make_rotation_routines() {
  return {kStripVectors * kLanes<T>, rotate<T>};
}

}  // namespace
}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

template <>
const RowRoutines<float>& row_routines() {
  static const auto kRoutines = WICK_FOR_TARGET(make_row_routines<float>)();
  return kRoutines;
}

template <>
const RowRoutines<double>& row_routines() {
  static const auto kRoutines = WICK_FOR_TARGET(make_row_routines<double>)();
  return kRoutines;
}

template <>
const RotationRoutines<float>& rotation_routines() {
  static const auto kRoutines = WICK_FOR_TARGET(make_rotation_routines<float>)();
  return kRoutines;
}

template <>
const RotationRoutines<double>& rotation_routines() {
  static const auto kRoutines = WICK_FOR_TARGET(make_rotation_routines<double>)();
  return kRoutines;
}

}  // namespace wick::cpu

#endif
