#pragma once

#include <wick/version.h>

// Each declaration under ops/ starts with one of these, for the op generator to read. `name` is the
// op's name where there is no overloading, as in C. `autocast` is keep, lower, float32, or one
// of the two that leave the CPU alone: gpu_float32 and gpu_promote.
#define WICK_OP(name, autocast) [[nodiscard]] WICK_API
#define WICK_VIEW(name) [[nodiscard]] WICK_API
#define WICK_IN_PLACE(name) WICK_API

namespace wick::detail {

/// The base of guards and other objects whose address matters.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace wick::detail
