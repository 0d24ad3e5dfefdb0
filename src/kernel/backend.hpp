// The interface between the engine and a kind of device.
#pragma once

#include <wick/runtime.hpp>

#include "kernel/kernels.hpp"

namespace wick::kernel {

/// In every method, `device` is the index of a device of this kind.
class Backend : detail::Pinned {
 public:
  /// Throws `ErrorKind::Memory`; never returns null.
  virtual void* allocate(int device, int64_t bytes) = 0;
  virtual void release(int device, void* memory, int64_t bytes) noexcept = 0;
  /// Called before a watched storage is freed, to drop anything cached from it, such as packed
  /// weights.
  virtual void forget(const WriteLog& /*log*/) noexcept {}

  [[nodiscard]] virtual bool supports(const Kernel& kernel, DType dtype) const = 0;
  virtual void launch(int device, const Kernel& kernel, const Operands& operands) = 0;

  virtual MemoryStats memory_stats(int device) = 0;
  virtual void reset_peak(int device) = 0;
  virtual void empty_cache(int device) = 0;
  virtual void set_cache_limit(int device, int64_t bytes) = 0;

 protected:
  Backend() = default;
  /// A backend is never destroyed, because a tensor may live as long as the process.
  ~Backend() = default;
};

}  // namespace wick::kernel
