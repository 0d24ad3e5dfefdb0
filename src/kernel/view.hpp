#pragma once

#include <wick/dtype.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/sizes.hpp"

namespace wick::kernel {

/// Counts the finished writes to one storage. Autograd reads it as the version, and a device keys
/// what it derives from the storage by it.
struct WriteLog {
  std::atomic<std::uint64_t> writes = 0;
  /// Set by a device that must be told when the storage ends.
  std::atomic<bool> watched = false;
};

/// A kernel's operand: strided memory, with no owner and no history.
struct View {
  std::byte* data = nullptr;
  Sizes sizes;
  /// In elements, and never negative.
  Sizes strides;
  int64_t count = 0;
  /// Null when others can write to the memory unseen, so nothing derived from it may be kept.
  WriteLog* log = nullptr;
  DType dtype = DType::Float32;
  /// Row-major with no gaps.
  bool contiguous = false;
  /// False for an optional operand that was left out.
  bool present = false;
  bool on_host = false;

  /// Null for an operand that was left out.
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

}  // namespace wick::kernel
