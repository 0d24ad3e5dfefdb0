// The total order of sorts and searches, which every device shares. Values map to unsigned keys, so
// that a radix sort can order them.
#pragma once

#include <array>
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
    // A negative number has all its bits inverted, and any other only its sign.
    return bits ^ (-(bits / kSign) | kSign);
  }
}

/// For each value, how many of `sorted` are less than it, or with `right`, not greater. The binary
/// searches have no branches and advance together, so their loads overlap.
template <class T, std::size_t Count>
WICK_HOST_DEVICE std::array<std::int64_t, Count> ranks_among(const T* sorted, std::int64_t length,
                                                             const std::array<T, Count>& values,
                                                             bool right) {
  std::array<SortKey<T>, Count> keys;
  for (std::size_t i = 0; i < Count; ++i) keys[i] = sort_key(values[i]);
  std::array<std::int64_t, Count> ranks{};
  // Each rank is one of `choices` numbers, from `ranks[i]` on.
  for (std::int64_t choices = length + 1; choices > 1; choices -= choices / 2) {
    const std::int64_t half = choices / 2;
    WICK_UNROLL(8)
    for (std::size_t i = 0; i < Count; ++i) {
      const SortKey<T> middle = sort_key(sorted[ranks[i] + half - 1]);
      ranks[i] += half & -std::int64_t{right ? middle <= keys[i] : middle < keys[i]};
    }
  }
  return ranks;
}

template <class T>
WICK_HOST_DEVICE std::int64_t rank_among(const T* sorted, std::int64_t length, T value,
                                         bool right) {
  return ranks_among(sorted, length, std::array<T, 1>{value}, right)[0];
}

}  // namespace wick::kernel
