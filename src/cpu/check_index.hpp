#pragma once

#include "base/fail.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

inline void check_index(int64_t index, int64_t size) {
  if (index < 0 || index >= size) {
    fail(ErrorKind::Index, "index {} is out of range for a dimension of size {}", index, size);
  }
}

}  // namespace wick::cpu
