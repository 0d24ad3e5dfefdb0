// SIMD reductions: sum, dot product, max and min of an array, and sums down the columns of a
// matrix. Arrays use blocked summation: short blocks are added in vectors, and their sums in
// double.

#if defined(WICK_CPU_SIMD_REDUCE_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_REDUCE_INL_HPP
#undef WICK_CPU_SIMD_REDUCE_INL_HPP
#else
#define WICK_CPU_SIMD_REDUCE_INL_HPP
#endif

#include "cpu/simd/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Folds an array into four independent accumulators, to hide each step's latency. `step(partial,
/// i, access)` returns the new value of one.
template <class T, class Step>
HWY_INLINE std::array<Vec<T>, 4> fold(int64_t count, Vec<T> start, const Step& step) {
  std::array<Vec<T>, 4> partials{start, start, start, start};
  int64_t done = 0;
  for (; done + 4 * kLanes<T> <= count; done += 4 * kLanes<T>) {
#pragma GCC unroll 4
    for (int p = 0; p < 4; ++p) partials[p] = step(partials[p], done + p * kLanes<T>, Whole());
  }
  for_each_vector<T>(count - done, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    partials[0] = step(partials[0], done + i, access);
  });
  return partials;
}

/// Sums `term(i, access)` over an array's vectors. A term's lanes past the end must be 0.
template <class T, class Term>
HWY_INLINE double sum_terms(int64_t count, const Term& term) {
  // Each lane adds about 32 terms in a block, whatever the vector width, which bounds the error.
  constexpr int64_t kBlock = 4 * 32 * kLanes<T>;
  double total = 0;
  for (int64_t first = 0; first < count; first += kBlock) {
    const auto [a, b, c, d] =
        fold<T>(std::min(count - first, kBlock), zero<T>(),
                [&](Vec<T> partial, int64_t i, auto access)
                    WICK_INLINE_LAMBDA { return hn::Add(partial, term(first + i, access)); });
    total += lane_sum(hn::Add(hn::Add(a, b), hn::Add(c, d)));
  }
  return total;
}

template <class T>
T sum(const T* x, int64_t count) {
  return static_cast<T>(sum_terms<T>(
      count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA { return access.load(x + i); }));
}

template <class T>
T dot(const T* a, const T* b, int64_t count) {
  return static_cast<T>(sum_terms<T>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    return hn::Mul(access.load(a + i), access.load(b + i));
  }));
}

/// Unlike Highway's IsNaN, this takes integers too.
template <class V>
HWY_INLINE auto nan_lanes(V x) {
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return hn::FirstN(hn::DFromV<V>(), 0);
  } else {
    return hn::IsNaN(x);
  }
}

template <class T, bool Largest>
HWY_INLINE T extreme(const T* x, int64_t count) {
  const Vec<T> first = splat(x[0]);
  const auto better = [](Vec<T> a, Vec<T> b)
                          WICK_INLINE_LAMBDA { return Largest ? hn::Max(a, b) : hn::Min(a, b); };
  // Max and Min may drop a NaN, so NaNs are tracked separately.
  auto any_nan = nan_lanes(first);
  const auto [a, b, c, d] =
      fold<T>(count, first, [&](Vec<T> best, int64_t i, auto access) WICK_INLINE_LAMBDA {
        const Vec<T> v = access.pad(access.load(x + i), first);
        any_nan = hn::Or(any_nan, nan_lanes(v));
        return better(best, v);
      });
  if (!hn::AllFalse(Tag<T>(), any_nan)) return std::numeric_limits<T>::quiet_NaN();
  const Vec<T> best = better(better(a, b), better(c, d));
  return hn::GetLane(Largest ? hn::MaxOfLanes(Tag<T>(), best) : hn::MinOfLanes(Tag<T>(), best));
}

/// Computes `Kinds` sums down each column, into that many arrays of `columns`. `terms(row, column,
/// access)` returns one vector for each kind. Rows are read in memory order, four at a time, so the
/// sums are loaded and stored once for every four rows.
template <class T, int Kinds, class Terms>
HWY_INLINE void sum_terms_by_column(T* sums, int64_t rows, int64_t columns, const Terms& terms) {
  std::fill_n(sums, Kinds * columns, T(0));
  const auto add_rows = [&](auto... row) WICK_INLINE_LAMBDA {
    for_each_vector<T>(columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const std::array<std::array<Vec<T>, Kinds>, sizeof...(row)> values{terms(row, c, access)...};
#pragma GCC unroll 2
      for (int kind = 0; kind < Kinds; ++kind) {
        Vec<T> total = values[0][kind];
#pragma GCC unroll 4
        for (std::size_t i = 1; i < values.size(); ++i) total = hn::Add(total, values[i][kind]);
        T* to = sums + kind * columns + c;
        access.store(to, hn::Add(access.load(to), total));
      }
    });
  };
  int64_t row = 0;
  for (; row + 4 <= rows; row += 4) add_rows(row, row + 1, row + 2, row + 3);
  for (; row < rows; ++row) add_rows(row);
}

template <class T>
void sum_columns(T* sums, const T* x, int64_t stride, int64_t rows, int64_t columns) {
  sum_terms_by_column<T, 1>(sums, rows, columns,
                            [=](int64_t row, int64_t c, auto access) WICK_INLINE_LAMBDA {
                              return std::array{access.load(x + row * stride + c)};
                            });
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
