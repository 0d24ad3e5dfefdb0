// The cache block sizes KC and NC, which GEMM shares with convolution. blocked.hpp shows the loops
// that they belong to.
#pragma once

#include <algorithm>

#include "base/os/process.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

/// The largest KC, the length of a block along K. MR rows of A then take 9 KB in float32, and stay
/// in L1. KC sets the order of additions, so unlike NC it must not depend on the machine.
constexpr int64_t kMaxKC = 384;

/// The largest NC, the columns in a block of B. A KC × NC block of float32 takes 576 KB or 288 KB,
/// about half of an L2 of 1 MB or 512 KB. NC changes no result.
inline int64_t max_nc() {
  static const int64_t kColumns = os::second_level_cache() >= 1 << 20 ? 384 : 192;
  return kColumns;
}

/// The fewest multiply-adds that are worth handing to another thread.
constexpr int64_t kMinMultiplyAddsPerThread = 100'000;

/// The grain of a `parallel_for`: the fewest items that are worth a thread, if each item takes
/// `multiply_adds`.
constexpr int64_t grain_for_products(int64_t multiply_adds) {
  return std::max<int64_t>(1, kMinMultiplyAddsPerThread / std::max<int64_t>(multiply_adds, 1));
}

/// Cuts `total` into the fewest blocks of at most `most`, evenly so that the last is no sliver.
/// Returns their size, rounded up to a multiple of `unit`. So 400 with a `most` of 384 gives two
/// blocks of 200, or blocks of 204 with a `unit` of 6.
constexpr int64_t even_block_size(int64_t total, int64_t most, int64_t unit = 1) {
  return std::max(unit,
                  round_up(ceil_div(total, std::max<int64_t>(ceil_div(total, most), 1)), unit));
}

}  // namespace wick::cpu
