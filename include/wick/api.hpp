#pragma once

#include <wick/version.h>

// Each declaration under ops/ starts with one of these macros, which the op generator reads. `name`
// is the op's name in languages without overloading, such as C. `autocast` is its autocast policy:
// keep, lower or float32, or gpu_float32 or gpu_promote, which have no effect on the CPU.
#define WICK_OP(name, autocast) [[nodiscard]] WICK_API
#define WICK_VIEW(name) [[nodiscard]] WICK_API
#define WICK_IN_PLACE(name) WICK_API

namespace wick::detail {

/// A base class that forbids copying and moving, for RAII guards and other objects whose address
/// must not change.
class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

}  // namespace wick::detail
