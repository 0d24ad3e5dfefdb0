// The table through which Go makes every call. Each entry takes one pointer, to a frame that holds
// the arguments and the results, because that is all that Go's runtime can pass without cgo.
#pragma once

#include "capi/binding/functions.hpp"

namespace wick::capi::binding {

struct Head;
using Entry = void (*)(Head* frame);

/// The start of every frame.
struct Head {
  Entry entry;
  const wick_block* block;
  wick_error* error;
};

/// The first two members must never change, because they tell a package of any release whether it
/// can use the rest.
struct Table {
  const char* version;
  /// A hash of all entries, structs and ops.
  const char* fingerprint;
  const Entry* entries;
};

/// Calls the frame's entry with the thread set as its block says, and then restores the thread.
void run_in_block(Head* frame) noexcept;

/// A call's values as Go lays them out, in one array: the arguments, and then the items of their
/// lists. A list holds the position of its items, because Go may move the array until the call.
struct PackedValues {
  /// Turns the positions into pointers, so call it only once.
  [[nodiscard]] wick_values resolve() const {
    // A value of this kind says how many of those after it hold a string's bytes.
    constexpr int64_t kRaw = -1;
    for (int64_t i = 0; i < total; ++i) {
      const int64_t kind = values[i].kind;
      if (kind == WICK_VALUE_LIST || kind == WICK_VALUE_SLICE || kind == WICK_VALUE_TEXT) {
        values[i].items = values + reinterpret_cast<uintptr_t>(values[i].items);
      } else if (kind == kRaw) {
        i += values[i].integer;
      }
    }
    return {values, count};
  }

  wick_value* values;
  int64_t count;
  int64_t total;
};

}  // namespace wick::capi::binding
