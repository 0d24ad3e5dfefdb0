// The device side of error reporting. The first thread to meet bad data claims the fault record
// with an atomic compare-and-swap, and fills it in. gpu/fault.hpp says why.
#pragma once

#include "gpu/fault.hpp"
#include "launcher.hpp"

namespace wick::gpu {

WICK_DEVICE inline void report(const Faults& faults, Fault::Kind kind, int64_t index = 0,
                               int64_t size = 0, const char* message = nullptr) {
  Fault& note = *faults.note;
  if (!replace(&note.state, Fault::Empty, Fault::Claimed)) return;
  note.kind = kind;
  note.op = faults.op;
  note.index = index;
  note.size = size;
  note.message = message;
  replace(&note.state, Fault::Claimed, Fault::Written);
}

WICK_DEVICE inline bool check_index(const Faults& faults, int64_t index, int64_t size) {
  if (index >= 0 && index < size) return true;
  report(faults, Fault::Kind::IndexOutOfRange, index, size);
  return false;
}

}  // namespace wick::gpu
