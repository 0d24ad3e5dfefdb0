// A kernel's operand, which is all that it sees of a tensor.
#pragma once

#include <wick/dtype.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/sizes.hpp"

namespace wick::kernel {

/// Counts the finished writes to one storage. Autograd uses the count as the version, and a device
/// uses it to tell when its packed weights are stale.
struct WriteLog {
  std::atomic<std::uint64_t> writes = 0;
  /// A device sets this if it must be told when the storage is freed.
  std::atomic<bool> watched = false;
};

/// Strided memory, with no ownership and no autograd history.
struct View {
  std::byte* data = nullptr;
  Sizes sizes;
  /// In elements, and never negative.
  Sizes strides;
  int64_t count = 0;
  /// This is null if the memory can be written from outside Wick, so nothing may be cached from it.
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
