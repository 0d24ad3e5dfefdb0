#pragma once

#include <vector>

#include "capi/boundary.hpp"

namespace wick::capi {

/// Copies the list into a buffer that the caller frees with `wick_buffer_free`.
inline wick_ints new_ints(const std::vector<int64_t>& list) {
  auto* items = static_cast<int64_t*>(new_buffer(list.size() * sizeof(int64_t)));
  std::ranges::copy(list, items);
  return {items, std::ssize(list)};
}

}  // namespace wick::capi
