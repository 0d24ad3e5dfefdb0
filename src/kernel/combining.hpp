// The binary operators of scatters and scans, which every device shares.
#pragma once

#include "kernel/formulas.hpp"
#include "kernel/kernels.hpp"

namespace wick::kernel {

/// The new value of an element that a scatter updates with `term`.
template <class T>
WICK_HOST_DEVICE T combine(Scatter::Kind kind, T element, T term) {
  if (kind == Scatter::Kind::Add) return formulas::Add::apply(element, term);
  if (kind == Scatter::Kind::Multiply) return formulas::Mul::apply(element, term);
  if constexpr (formulas::Real<T>) {
    if (kind == Scatter::Kind::Max) return formulas::Maximum::apply(element, term);
    if (kind == Scatter::Kind::Min) return formulas::Minimum::apply(element, term);
  }
  return term;
}

/// The state of a scan over a stretch of consecutive elements.
template <class T>
struct Scanned {
  T value;
  /// For a recurrence, this is what the value before the stretch is multiplied by.
  T factor;
  /// For max and min, this is the last position that holds the extreme.
  int64_t index;
};

/// Combines two adjacent stretches. It is associative, so a parallel scan can cut a line anywhere.
template <class T>
WICK_HOST_DEVICE Scanned<T> join(Scan::Kind kind, const Scanned<T>& early, Scanned<T> late) {
  using Kind = Scan::Kind;
  if (kind == Kind::Sum) {
    late.value = formulas::Add::apply(early.value, late.value);
  } else if (kind == Kind::Product) {
    late.value = formulas::Mul::apply(early.value, late.value);
  } else if (kind == Kind::Recurrence) {
    late.value = formulas::AddScaled::apply(late.value, early.value, late.factor);
    late.factor = formulas::Mul::apply(early.factor, late.factor);
  } else if (kind == Kind::LogSumExp) {
    if constexpr (formulas::Inexact<T>)
      late.value = formulas::LogAddExp::apply(early.value, late.value);
  } else if constexpr (formulas::Real<T>) {
    const bool level = kind == Kind::Max ? late.value >= early.value : late.value <= early.value;
    if (!level && !formulas::is_nan(late.value)) return early;
  }
  return late;
}

}  // namespace wick::kernel
