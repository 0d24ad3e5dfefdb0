// The inner loops of the `Reduce` kernel: sums, products and extremes, along the rows of a block or
// down its columns.

#if defined(WICK_CPU_SIMD_FOLDS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_FOLDS_INL_HPP
#undef WICK_CPU_SIMD_FOLDS_INL_HPP
#else
#define WICK_CPU_SIMD_FOLDS_INL_HPP
#endif

#include "cpu/simd/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

using FoldKind = kernel::Reduce::Kind;

/// Whether `later` replaces `best` as an extreme. NaN beats every number, and the first is kept.
template <bool Largest, class V>
HWY_INLINE auto beats(V later, V best) {
  const auto is_better = Largest ? hn::Gt(later, best) : hn::Lt(later, best);
  return hn::Or(is_better, hn::AndNot(nan_lanes(best), nan_lanes(later)));
}

template <FoldKind Kind, class V>
HWY_INLINE V folded(V a, V b) {
  if constexpr (Kind == FoldKind::Sum) {
    return hn::Add(a, b);
  } else if constexpr (Kind == FoldKind::Product) {
    return hn::Mul(a, b);
  } else {
    return hn::IfThenElse(hn::Or(Kind == FoldKind::Max ? hn::Gt(b, a) : hn::Lt(b, a), nan_lanes(b)),
                          b, a);
  }
}

template <class T, FoldKind Kind>
HWY_INLINE T fold_run(const T* x, int64_t count) {
  const auto load = [=](int64_t i, auto access) WICK_INLINE_LAMBDA { return access.load(x + i); };
  if constexpr (Kind == FoldKind::Max || Kind == FoldKind::Min) {
    return extreme<T, Kind == FoldKind::Max>(x, count);
  } else if constexpr (Kind == FoldKind::Sum && std::floating_point<T>) {
    return static_cast<T>(sum_terms<T>(count, load));
  } else {
    const Vec<T> start = splat(T(Kind == FoldKind::Sum ? 0 : 1));
    const auto [a, b, c, d] =
        fold<T>(count, start, [&](Vec<T> partial, int64_t i, auto access) WICK_INLINE_LAMBDA {
          return folded<Kind>(partial, access.pad(load(i, access), start));
        });
    const Vec<T> all = folded<Kind>(folded<Kind>(a, b), folded<Kind>(c, d));
    if constexpr (Kind == FoldKind::Sum) return lane_sum(all);
    std::array<T, kLanes<T>> lanes;
    Whole().store(lanes.data(), all);
    WICK_UNROLLED
    for (int64_t half = kLanes<T> / 2; half > 0; half /= 2) {
      WICK_UNROLLED
      for (int64_t i = 0; i < half; ++i) lanes[i] *= lanes[half + i];
    }
    return lanes[0];
  }
}

template <class T, FoldKind Kind>
void fold_runs(T* results, const T* x, int64_t stride, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row)
    results[row] = fold_run<T, Kind>(x + row * stride, columns);
}

/// Rows are read in memory order, four at a time, as in `sum_terms_by_column`.
template <class T, FoldKind Kind>
void fold_columns(T* results, const T* x, int64_t stride, int64_t rows, int64_t columns) {
  // The first row stands in for the results so far.
  const T* earlier = x;
  int64_t row = 1;
  const auto add_rows = [&](auto... offset) WICK_INLINE_LAMBDA {
    const T* from = x + row * stride;
    for_each_vector<T>(columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      Vec<T> total = access.load(earlier + c);
      ((total = folded<Kind>(total, access.load(from + offset * stride + c))), ...);
      access.store(results + c, total);
    });
    earlier = results;
  };
  if (rows == 1) std::copy_n(x, columns, results);
  for (; row + 4 <= rows; row += 4) add_rows(0, 1, 2, 3);
  for (; row < rows; ++row) add_rows(0);
}

template <class T>
int64_t find(const T* x, int64_t count, T value) {
  for (int64_t i = 0; i + kLanes<T> <= count; i += kLanes<T>) {
    const Vec<T> lanes = Whole().load(x + i);
    const int64_t lane =
        hn::FindFirstTrue(Tag<T>(), hn::Or(hn::Eq(lanes, splat(value)), nan_lanes(lanes)));
    if (lane >= 0) return i + lane;
  }
  int64_t i = count - count % kLanes<T>;
  while (i < count - 1 && x[i] != value && !std::isnan(x[i])) ++i;
  return std::min(i, count - 1);
}

template <class T, bool Largest>
void winning_rows(T* values, T* places, const T* x, int64_t stride, int64_t rows, int64_t columns) {
  std::copy_n(x, columns, values);
  std::fill_n(places, columns, T(0));
  for (int64_t row = 1; row < rows; ++row) {
    const Vec<T> place = splat(static_cast<T>(row));
    for_each_vector<T>(columns, [=](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> best = access.load(values + c);
      const Vec<T> later = access.load(x + row * stride + c);
      const auto wins = beats<Largest>(later, best);
      access.store(values + c, hn::IfThenElse(wins, later, best));
      access.store(places + c, hn::IfThenElse(wins, place, access.load(places + c)));
    });
  }
}

template <class T, FoldKind Kind>
constexpr FoldRoutines<T> folds_of() {
  if constexpr (Kind == FoldKind::Product && std::is_integral_v<T>) {
    return {};
  } else if constexpr (Kind == FoldKind::Sum && std::floating_point<T>) {
    return {fold_runs<T, Kind>, sum_columns<T>};
  } else {
    return {fold_runs<T, Kind>, fold_columns<T, Kind>};
  }
}

template <class T>
ReduceRoutines<T> make_reductions() {
  using enum FoldKind;
  return {{folds_of<T, Sum>(), folds_of<T, Product>(), folds_of<T, Max>(), folds_of<T, Min>()},
          find<T>,
          {winning_rows<T, false>, winning_rows<T, true>}};
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
