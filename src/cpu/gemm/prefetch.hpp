// Software prefetching for the micro-kernel. A caller names the memory that it will need next, and
// the micro-kernel prefetches it into L2 at an even pace between its multiply-adds. Otherwise the
// core would stall on that memory later, and the memory bus would sit idle now.
#pragma once

#include <cstdint>

#include "base/sizes.hpp"

namespace wick::cpu {

/// Two streams of addresses, which advance together. The addresses need not be valid.
struct Prefetch {
  /// The `bytes` that start `offset` bytes after `data`. Each stream takes one half.
  static Prefetch range(const void* data, int64_t offset, int64_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(data) + offset;
    return {.first = start, .second = start + bytes / 2, .bytes = bytes / 2};
  }

  /// Two neighbouring cache lines at each of `count` places, which are `stride` bytes apart.
  static Prefetch strided(std::uintptr_t start, int64_t count, int64_t stride) {
    return {.first = start, .second = start + 64, .bytes = count * stride, .stride = stride};
  }

  /// Where each stream starts.
  std::uintptr_t first = 0;
  std::uintptr_t second = 0;
  /// The length of each stream.
  int64_t bytes = 0;
  /// The bytes between the cache lines that are wanted, or 0 if all are.
  int64_t stride = 0;
};

}  // namespace wick::cpu
