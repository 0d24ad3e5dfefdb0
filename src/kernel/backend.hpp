#pragma once

#include <wick/runtime.hpp>

#include "kernel/kernels.hpp"

namespace wick::kernel {

/// The one table through which the engine drives a kind of device. `device` is its index.
struct Backend {
  /// Throws `ErrorKind::Memory`; never returns null.
  void* (*allocate)(int device, int64_t bytes);
  void (*release)(int device, void* memory, int64_t bytes);
  /// Drops what was derived from a watched storage, which is about to end.
  void (*forget)(const WriteLog& log);

  bool (*supports)(const Kernel& kernel, DType dtype);
  void (*launch)(int device, const Kernel& kernel, const Operands& operands);

  MemoryStats (*memory_stats)(int device);
  void (*reset_peak)(int device);
  void (*empty_cache)(int device);
  void (*set_cache_limit)(int device, int64_t bytes);
};

}  // namespace wick::kernel
