// The total order of sorts and searches, which every device shares. Values map to unsigned keys, so
// that a radix sort can order them.
#pragma once

#include <bit>

#include "kernel/formulas.hpp"

namespace wick::kernel {

template <class T>
using SortKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// An unsigned key that sorts as `value` does. -0 and +0 get the same key, and NaN gets the
/// largest.
template <class T>
WICK_HOST_DEVICE SortKey<T> sort_key(T value) {
  constexpr SortKey<T> kSign = SortKey<T>{1} << (8 * sizeof(T) - 1);
  if constexpr (formulas::Integer<T>) {
    return static_cast<SortKey<T>>(value) ^ kSign;
  } else {
    if (formulas::is_nan(value)) return ~SortKey<T>{0};
    const auto bits = std::bit_cast<SortKey<T>>(value + T(0));
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
}

/// A binary search for how many of `sorted` are less than `value`, or with `right`, not greater.
template <class T>
WICK_HOST_DEVICE std::int64_t rank_among(const T* sorted, std::int64_t count, T value, bool right) {
  const SortKey<T> key = sort_key(value);
  std::int64_t first = 0;
  while (count > 0) {
    const std::int64_t half = count / 2;
    const SortKey<T> middle = sort_key(sorted[first + half]);
    const bool after = middle < key || (right && middle == key);
    first += after ? half + 1 : 0;
    count = after ? count - half - 1 : half;
  }
  return first;
}

}  // namespace wick::kernel
