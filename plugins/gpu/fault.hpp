// How a kernel reports bad data. An assertion would end the device's context for the whole process,
// so a kernel writes a note to pinned memory instead, skips the element, and goes on.
#pragma once

#include <cstdint>

namespace wick::gpu {

struct Fault {
  enum class Kind : std::uint8_t { IndexOutOfRange, DivisionByZero, Requirement };
  /// The first kernel thread to claim the note fills it in. The host empties it.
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
