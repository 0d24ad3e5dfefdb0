#pragma once

#include <vector>

#include "gpu/driver.hpp"
#include "gpu/fault.hpp"

namespace wick::gpu {

class Gpu;

constexpr int kWarpThreads = 32;
constexpr int kBlockThreads = 256;

/// What the kernels of one launch share: their stream, and their working memory.
class Queue : detail::Pinned {
 public:
  explicit Queue(Gpu& gpu);
  ~Queue();

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] bool is_captured() const;
  [[nodiscard]] Faults faults() const;

  /// Unset memory, which lasts until this launch's kernels have run.
  template <class T = std::byte>
  T* scratch(int64_t count) {
    return static_cast<T*>(scratch_bytes(checked_mul(count, sizeof(T))));
  }

  driver::Pairs scratch_pairs(int64_t count) {
    return {scratch<std::uint64_t>(count), scratch<int64_t>(count)};
  }

  /// Call it once the kernels are queued.
  void note_uses(const kernel::Operands& operands);

 private:
  void* scratch_bytes(int64_t bytes);

  Gpu& gpu_;
  Stream stream_;
  std::vector<void*> scratch_;
};

}  // namespace wick::gpu
