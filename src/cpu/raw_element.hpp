// For the kernels that only move data, which are compiled once for each element size.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace wick::cpu {

/// Calls `body` with a value of a plain type of `size` bytes.
template <class Body>
void visit_raw_element(std::int64_t size, const Body& body) {
  switch (size) {
    case 1: body(std::array<std::byte, 1>{}); break;
    case 2: body(std::array<std::byte, 2>{}); break;
    case 4: body(std::array<std::byte, 4>{}); break;
    case 8: body(std::array<std::byte, 8>{}); break;
    default: body(std::array<std::byte, 16>{});
  }
}

/// Starts to fetch a row that the hardware could not foresee. Its prefetcher takes over from the
/// first few lines.
inline void prefetch_row(const void* row, std::int64_t bytes) {
  for (std::int64_t at = 0; at < std::min<std::int64_t>(bytes, 256); at += 64)
    __builtin_prefetch(static_cast<const std::byte*>(row) + at);
}

}  // namespace wick::cpu
