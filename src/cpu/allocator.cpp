// The CPU's caching allocator. It picks a source by size: per-thread caches for tiny blocks, malloc
// for small ones, free lists by size class from 1 KB, and the page heap from 128 KB.
#include "cpu/allocator.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/fail.hpp"
#include "base/os/aligned_blocks.hpp"
#include "base/os/process.hpp"
#include "base/sanitizer.hpp"
#include "base/small_blocks.hpp"
#include "cpu/fork_safe_mutex.hpp"
#include "cpu/page_heap.hpp"

namespace wick::cpu {
namespace {

// Below this, malloc's own thread caches are faster than a shared list.
constexpr int64_t kSmallestCached = 1024;
/// By default, glibc's malloc starts to map and unmap each block at this size.
constexpr int64_t kSmallestPaged = 128 << 10;
/// Larger requests fail at once, so that rounding a size up cannot overflow.
constexpr int64_t kLargestRequest = int64_t{1} << 56;
constexpr int64_t kCacheLine = 64;

std::atomic<int64_t> allocated_bytes = 0;
std::atomic<int64_t> peak_bytes = 0;

// There are four size classes for each power of two, so that nearby sizes share blocks.
int64_t size_class(int64_t bytes) {
  return round_up(bytes,
                  static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 4));
}

/// Caches freed blocks. Large ones are runs of pages, and the others come from malloc.
class BlockCache {
 public:
  /// Returns null if the system is out of memory.
  void* take(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes >= kSmallestPaged) return pages_.take(round_up(bytes, pages_.page));
    const int64_t size = size_class(bytes);
    const auto found = classes_.find(size);
    if (found == classes_.end() || found->second.empty())
      return fence(os::allocate_aligned(kCacheLine, size), bytes, size);
    void* block = found->second.back();
    found->second.pop_back();
    class_bytes_ -= size;
    return fence(block, bytes, size);
  }

  void put(void* block, int64_t bytes) noexcept {
    const std::scoped_lock lock(mutex_);
    if (bytes >= kSmallestPaged) {
      pages_.put(static_cast<std::byte*>(block), round_up(bytes, pages_.page));
    } else {
      try {
        classes_[size_class(bytes)].push_back(fence(block, 0, size_class(bytes)));
        class_bytes_ += size_class(bytes);
      } catch (const std::bad_alloc&) {
        os::free_aligned(block);
      }
    }
    // The cache is also bounded by the peak in use. Otherwise a program whose shapes keep changing
    // would fill it with blocks that never fit again.
    const int64_t useful = 2 * peak_bytes.load(std::memory_order_relaxed) + (64 << 20);
    evict_down_to(std::min<int64_t>(limit, useful));
  }

  void trim(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    evict_down_to(bytes);
  }

  [[nodiscard]] int64_t bytes() const {
    const std::scoped_lock lock(mutex_);
    return class_bytes_ + pages_.cached_bytes();
  }

  std::atomic<int64_t> limit = os::usable_memory() / 4;

 private:
  void evict_down_to(int64_t bytes) {
    if (class_bytes_ + pages_.cached_bytes() <= bytes) return;
    // malloc's blocks go first, because it can hand them out again without a page fault.
    for (auto& [size, blocks] : classes_) {
      for (; !blocks.empty() && class_bytes_ + pages_.cached_bytes() > bytes; blocks.pop_back()) {
        os::free_aligned(blocks.back());
        class_bytes_ -= size;
      }
    }
    pages_.trim(bytes - class_bytes_);
  }

  std::mutex& mutex_ = fork_safe_mutex<BlockCache>();
  PageHeap pages_;
  std::map<int64_t, std::vector<void*>> classes_;
  int64_t class_bytes_ = 0;
};

// Never destroyed, because tensors with static lifetime may outlive any object here.
BlockCache& cache() {
  static auto* const instance = new BlockCache;
  return *instance;
}

void* obtain(int64_t bytes) {
  if (std::cmp_less_equal(bytes, kLargestSmallBlock)) return allocate_small(bytes);
  if (bytes < kSmallestCached) return std::malloc(bytes);
  if (bytes > kLargestRequest) return nullptr;
  if (void* block = cache().take(bytes)) return block;
  release_cached();
  return cache().take(bytes);
}

}  // namespace

void* allocate(int64_t bytes) {
  void* memory = obtain(bytes);
  if (memory == nullptr) {
    fail(ErrorKind::Memory, "out of memory: cannot allocate {} bytes on the CPU, with {} in use",
         bytes, allocated_bytes.load());
  }
  const int64_t now = allocated_bytes.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  int64_t peak = peak_bytes.load(std::memory_order_relaxed);
  while (now > peak && !peak_bytes.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
  return memory;
}

void release(void* memory, int64_t bytes) {
  allocated_bytes.fetch_sub(bytes, std::memory_order_relaxed);
  if (std::cmp_less_equal(bytes, kLargestSmallBlock)) {
    release_small(memory, bytes);
    return;
  }
  if (bytes < kSmallestCached) {
    std::free(memory);
    return;
  }
  cache().put(memory, bytes);
}

MemoryStats allocator_stats() {
  return {.allocated_bytes = allocated_bytes,
          .peak_allocated_bytes = peak_bytes,
          .cached_bytes = cache().bytes()};
}

void reset_peak() { peak_bytes = allocated_bytes.load(); }

void release_cached() { cache().trim(0); }

int64_t cache_limit() { return cache().limit; }

void set_cache_limit(int64_t bytes) {
  cache().limit = bytes;
  cache().trim(bytes);
}

}  // namespace wick::cpu
