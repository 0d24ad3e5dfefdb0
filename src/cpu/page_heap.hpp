// A best-fit allocator for large blocks. Free runs of pages are split and coalesced, so the memory
// of a step's activations can serve for its gradients, although their sizes differ.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>

#include "base/os/process.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

/// The caller must hold a lock.
class PageHeap : detail::Pinned {
 public:
  /// Sizes are multiples of this.
  const int64_t page = os::page_size();

  /// Returns null if the system is out of memory.
  std::byte* take(int64_t size);
  void put(std::byte* run, int64_t size) noexcept;

  /// Gives pages back to the system, until at most `bytes` are cached.
  void trim(int64_t bytes) noexcept;
  [[nodiscard]] int64_t cached_bytes() const { return cached_bytes_; }

 private:
  using Runs = std::map<std::byte*, int64_t>;

  std::byte* take_fresh(int64_t size);
  /// Moves or resizes a free run, or removes it if `size` is 0. It allocates nothing.
  void reshape(Runs::iterator run, std::byte* start, int64_t size) noexcept;

  /// The free runs, indexed by address and by size.
  Runs runs_;
  std::set<std::pair<int64_t, std::byte*>> by_size_;
  int64_t cached_bytes_ = 0;
  /// The part of the latest mapping that has never been handed out.
  std::span<std::byte> fresh_;
};

}  // namespace wick::cpu
