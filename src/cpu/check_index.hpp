// The bounds check for indices that come from a tensor's data.
#pragma once

#include "base/fail.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

[[noreturn, gnu::noinline]] inline void fail_index(int64_t index, int64_t size) {
  fail(ErrorKind::Index, "index {} is out of range for a dimension of size {}", index, size);
}

inline void check_index(int64_t index, int64_t size) {
  // As unsigned, a negative index is huge, so one comparison checks both ends.
  if (static_cast<std::uint64_t>(index) >= static_cast<std::uint64_t>(size))
    fail_index(index, size);
}

}  // namespace wick::cpu
