#pragma once

#include <vector>

#include "capi/boundary.hpp"

namespace wick::capi {

/// Copies the list into a buffer that the caller frees with `wick_buffer_free`.
template <class List, class Item>
List new_list(const std::vector<Item>& list) {
  auto* items = static_cast<Item*>(new_buffer(list.size() * sizeof(Item)));
  std::ranges::copy(list, items);
  return {items, std::ssize(list)};
}

inline wick_ints new_ints(const std::vector<int64_t>& list) { return new_list<wick_ints>(list); }

}  // namespace wick::capi
