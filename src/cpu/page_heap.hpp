#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>

#include "base/os/process.hpp"
#include "base/sizes.hpp"

namespace wick::cpu {

/// Runs of pages, which split and merge. So the memory of a step's activations serves for its
/// gradients, though their sizes differ. It has no lock of its own.
class PageHeap : detail::Pinned {
 public:
  /// Sizes are multiples of this.
  const int64_t page = os::page_size();

  /// Null if the system has no more.
  std::byte* take(int64_t size);
  void put(std::byte* run, int64_t size) noexcept;

  /// Gives pages back to the system, until at most `bytes` are cached.
  void trim(int64_t bytes) noexcept;
  [[nodiscard]] int64_t cached_bytes() const { return cached_bytes_; }

 private:
  using Runs = std::map<std::byte*, int64_t>;

  std::byte* take_fresh(int64_t size);
  /// Gives a free run other bounds, or ends it if they are empty. It allocates nothing.
  void reshape(Runs::iterator run, std::byte* start, int64_t size) noexcept;

  /// The free runs that have been used, by address and by size.
  Runs runs_;
  std::set<std::pair<int64_t, std::byte*>> by_size_;
  int64_t cached_bytes_ = 0;
  /// The end of the latest mapping, which nothing has touched.
  std::span<std::byte> fresh_;
};

}  // namespace wick::cpu
