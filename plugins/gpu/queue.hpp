// The context of one op's kernel launches: the stream, scratch memory, and the fault record.
#pragma once

#include <vector>

#include "gpu/driver.hpp"
#include "gpu/fault.hpp"

namespace wick::gpu {

class Gpu;

/// The threads in a warp, and in every thread block that the plug-in launches.
constexpr int kWarpThreads = 32;
constexpr int kBlockThreads = 256;

class Queue : detail::Pinned {
 public:
  explicit Queue(Gpu& gpu);
  ~Queue();

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] bool is_captured() const;
  [[nodiscard]] Faults faults() const;

  /// Uninitialised device memory, which stays valid until this op's kernels have run.
  template <class T = std::byte>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_bytes(checked_mul(count, sizeof(T))));
  }

  driver::Pairs scratch_pairs(int64_t count) {
    return {scratch<std::uint64_t>(count), scratch<int64_t>(count)};
  }

  /// Tells the allocator which memory the stream uses. Call it after the kernels are queued.
  void note_uses(const kernel::Operands& operands);

 private:
  void* scratch_bytes(int64_t bytes);

  Gpu& gpu_;
  Stream stream_;
  std::vector<void*> scratch_;
};

}  // namespace wick::gpu
