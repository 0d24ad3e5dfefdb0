// The ways to reduce the elements of one output, for reduce.cpp. Each has a state for every output,
// and takes elements in two forms: as runs, where each row of a block goes to one output, or as
// rows, where each column does.
//
// Sums use blocked summation: short blocks are added in the working type, and for float32, the
// blocks' sums are added in double.
#pragma once

#include <algorithm>
#include <limits>

#include "cpu/simd/routines.hpp"
#include "cpu/working_type.hpp"
#include "kernel/formulas.hpp"

namespace wick::cpu {

/// Rows that follow each other in memory and are much narrower than this are folded side by side
/// to this width, so that they fill vectors.
constexpr int64_t kFoldedColumns = 64;

/// A sum, product, maximum or minimum, without its position.
template <class T, kernel::Reduce::Kind Kind>
struct Fold {
  using enum kernel::Reduce::Kind;
  using State =
      std::conditional_t<std::same_as<T, float> && (Kind == Sum || Kind == Product), double, T>;
  /// The most elements of a run that is read in place. The float32 sum can take more because it
  /// sums in short blocks itself.
  static constexpr int64_t kLongestRun =
      std::same_as<T, float> || Kind != Sum ? 16 * kBlockElements : kBlockElements;

  static State start() {
    using Limits = std::numeric_limits<T>;
    if (Kind == Max) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    if (Kind == Min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
    return Kind == Sum ? 0 : 1;
  }

  static void merge(State& total, State part) {
    using namespace kernel::formulas;
    if constexpr (Kind == Sum) total = Add::apply(total, part);
    if constexpr (Kind == Product) total = Mul::apply(total, part);
    if constexpr (Kind == Max) total = Maximum::apply(total, part);
    if constexpr (Kind == Min) total = Minimum::apply(total, part);
  }

  static void add_runs(State* totals, const T* x, int64_t stride, int64_t runs, int64_t count,
                       int64_t /*first*/) {
    BlockBuffer<T> results;
    fold_routines<T>(Kind).runs(results.data(), x, stride, runs, count);
    for (int64_t i = 0; i < runs; ++i) merge(totals[i], results.data()[i]);
  }

  static void add_rows(State* totals, const T* x, int64_t stride, int64_t rows, int64_t columns,
                       int64_t /*first*/) {
    BlockBuffer<T> results;
    const auto add = [&](const T* start, int64_t count, int64_t folds) {
      if (count == 0) return;
      fold_routines<T>(Kind).columns(results.data(), start, folds * stride, count, folds * columns);
      for (const T* part = results.data(); folds > 0; --folds, part += columns) {
        for (int64_t c = 0; c < columns; ++c) merge(totals[c], part[c]);
      }
    };
    const int64_t folds = stride == columns ? std::max<int64_t>(kFoldedColumns / columns, 1) : 1;
    add(x, rows / folds, folds);
    add(x + (rows - rows % folds) * stride, rows % folds, 1);
  }

  static T value(State total, int64_t divisor) {
    return static_cast<T>(divisor == 1 ? total : total / static_cast<State>(divisor));
  }
  static int64_t index(State /*total*/) { return 0; }
};

/// A maximum or a minimum, with its position.
template <class T, kernel::Reduce::Kind Kind>
struct Winner {
  static constexpr bool kLargest = Kind == kernel::Reduce::Kind::Max;
  static constexpr int64_t kLongestRun = kBlockElements;

  struct State {
    T value;
    int64_t index;
  };

  static State start() { return {0, -1}; }

  // A tie goes to the earlier element. NaN beats every number, and the first NaN is kept.
  static bool improves(T value, const State& best) {
    if (best.index < 0) return true;
    return !kernel::formulas::is_nan(best.value) &&
           !(kLargest ? value <= best.value : value >= best.value);
  }

  static void merge(State& best, const State& part) {
    if (part.index >= 0 && improves(part.value, best)) best = part;
  }

  static void add_runs(State* bests, const T* x, int64_t stride, int64_t runs, int64_t count,
                       int64_t first) {
    BlockBuffer<T> values;
    fold_routines<T>(Kind).runs(values.data(), x, stride, runs, count);
    for (int64_t i = 0; i < runs; ++i) {
      if (!improves(values.data()[i], bests[i])) continue;
      const int64_t found = reduce_routines<T>().find(x + i * stride, count, values.data()[i]);
      bests[i] = {x[i * stride + found], first + found};
    }
  }

  static void add_rows(State* bests, const T* x, int64_t stride, int64_t rows, int64_t columns,
                       int64_t first) {
    BlockBuffer<T> values;
    BlockBuffer<T> places;
    reduce_routines<T>().winning_rows[kLargest ? 1 : 0](values.data(), places.data(), x, stride,
                                                        rows, columns);
    for (int64_t c = 0; c < columns; ++c)
      merge(bests[c], {values.data()[c], first + static_cast<int64_t>(places.data()[c])});
  }

  static T value(const State& best, int64_t /*divisor*/) { return best.value; }
  static int64_t index(const State& best) { return best.index; }
};

}  // namespace wick::cpu
