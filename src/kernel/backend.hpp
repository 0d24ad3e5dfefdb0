#pragma once

#include <wick/runtime.hpp>

#include "kernel/kernels.hpp"

namespace wick::kernel {

/// The one table through which the engine drives a kind of device. `device` is its index.
class Backend : detail::Pinned {
 public:
  /// Throws `ErrorKind::Memory`; never returns null.
  virtual void* allocate(int device, int64_t bytes) = 0;
  virtual void release(int device, void* memory, int64_t bytes) noexcept = 0;
  /// Drops what was derived from a watched storage, which is about to end.
  virtual void forget(const WriteLog& /*log*/) noexcept {}

  [[nodiscard]] virtual bool supports(const Kernel& kernel, DType dtype) const = 0;
  virtual void launch(int device, const Kernel& kernel, const Operands& operands) = 0;

  virtual MemoryStats memory_stats(int device) = 0;
  virtual void reset_peak(int device) = 0;
  virtual void empty_cache(int device) = 0;
  virtual void set_cache_limit(int device, int64_t bytes) = 0;

 protected:
  Backend() = default;
  /// A backend lasts as long as the process, because tensors may.
  ~Backend() = default;
};

}  // namespace wick::kernel
