// The CPU's caching allocator. It keeps freed blocks for reuse, because each fresh page costs a
// page fault, and a training step would otherwise take thousands.
#pragma once

#include <wick/runtime.hpp>

#include "base/sizes.hpp"

namespace wick::cpu {

void* allocate(int64_t bytes);
void release(void* memory, int64_t bytes);

MemoryStats allocator_stats();
void reset_peak();
void release_cached();
int64_t cache_limit();
void set_cache_limit(int64_t bytes);

/// Uninitialised working memory for a kernel.
template <class T>
class Buffer : detail::Pinned {
 public:
  explicit Buffer(int64_t count)
      : bytes_(checked_mul(count, sizeof(T))), data_(static_cast<T*>(allocate(bytes_))) {}
  ~Buffer() { release(static_cast<void*>(data_), bytes_); }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  T& operator[](int64_t i) const { return data_[i]; }

 private:
  int64_t bytes_;
  T* data_;
};

}  // namespace wick::cpu
