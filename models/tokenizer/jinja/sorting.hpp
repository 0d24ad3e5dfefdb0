#pragma once

#include <cstddef>
#include <set>

#include "models/tokenizer/jinja/operators.hpp"

namespace wick::models::jinja {

/// A stable sort of `items`, each of which has the key at the same index. It is a tree sort, which
/// stays in bounds even if NaNs make the order inconsistent.
inline Values sorted_by(const Values& items, const Values& keys, bool reverse) {
  const auto precedes = [&](std::size_t a, std::size_t b) {
    return reverse ? is_less(keys[b], keys[a]) : is_less(keys[a], keys[b]);
  };
  std::multiset<std::size_t, decltype(precedes), Metered<std::size_t>> order(precedes);
  for (std::size_t i = 0; i < items.size(); ++i) order.insert(i);
  Values sorted;
  for (const std::size_t i : order) sorted.push_back(items[i]);
  return sorted;
}

}  // namespace wick::models::jinja
