// How a kernel reports bad data, such as an index out of range. A device-side assertion would
// destroy the CUDA context of the whole process. So the kernel records the fault in pinned memory
// and skips the element, and the host throws at its next synchronisation.
#pragma once

#include <cstdint>

namespace wick::gpu {

struct Fault {
  enum class Kind : std::uint8_t { IndexOutOfRange, DivisionByZero, Requirement };
  /// The first GPU thread to claim the record fills it in, and the host empties it.
  enum State : std::uint8_t { Empty, Claimed, Written };

  unsigned state = Empty;
  Kind kind = {};
  const char* op = nullptr;
  std::int64_t index = 0;
  std::int64_t size = 0;
  const char* message = nullptr;
};

/// Where one launch's faults go.
struct Faults {
  Fault* note;
  const char* op;
};

}  // namespace wick::gpu
