#include "cpu/allocator.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "base/small_blocks.hpp"
#include "cpu/fork_safe_mutex.hpp"

namespace wick::cpu {
namespace {

// Below this, malloc's own thread caches are faster than a shared list.
constexpr int64_t kSmallestCached = 1024;
constexpr int64_t kSmallestMapped = 256 << 10;
constexpr int64_t kLargestRequest = int64_t{1} << 56;
constexpr int64_t kCacheLine = 64;

std::atomic<int64_t> allocated_bytes = 0;
std::atomic<int64_t> peak_bytes = 0;

// Four classes to each doubling, so that nearby sizes share blocks.
int64_t size_class(int64_t bytes) {
  const auto granule = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 4);
  return round_up(bytes, std::min<int64_t>(granule, 32 << 20));
}

void* from_system(int64_t size) {
  return size >= kSmallestMapped ? os::map_pages(size) : std::aligned_alloc(kCacheLine, size);
}

void to_system(void* block, int64_t size) {
  if (size >= kSmallestMapped) {
    os::unmap_pages(block, size);
  } else {
    std::free(block);
  }
}

class BlockCache {
 public:
  void* take(int64_t size) {
    const std::scoped_lock lock(mutex_);
    const auto found = classes_.find(size);
    if (found == classes_.end() || found->second.blocks.empty()) return nullptr;
    void* block = found->second.blocks.back();
    found->second.blocks.pop_back();
    bytes_ -= size;
    return block;
  }

  void put(void* block, int64_t size) {
    const std::scoped_lock lock(mutex_);
    SizeClass& blocks = classes_[size];
    blocks.blocks.push_back(block);
    blocks.last_use = ++clock_;
    bytes_ += size;
    // A program whose shapes keep changing would fill any fixed limit with blocks that never fit.
    const int64_t useful = 2 * peak_bytes.load(std::memory_order_relaxed) + (64 << 20);
    evict_down_to(std::min<int64_t>(limit, useful));
  }

  void trim(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    evict_down_to(bytes);
  }

  [[nodiscard]] int64_t bytes() const { return bytes_; }

  std::atomic<int64_t> limit = os::usable_memory() / 4;

 private:
  struct SizeClass {
    std::vector<void*> blocks;
    int64_t last_use = 0;
  };

  void evict_down_to(int64_t bytes) {
    while (bytes_ > bytes) {
      const auto stalest =
          std::ranges::min_element(classes_, {}, [](const auto& c) { return c.second.last_use; });
      std::vector<void*>& blocks = stalest->second.blocks;
      for (; !blocks.empty() && bytes_ > bytes; blocks.pop_back()) {
        to_system(blocks.back(), stalest->first);
        bytes_ -= stalest->first;
      }
      if (blocks.empty()) classes_.erase(stalest);
    }
  }

  std::mutex& mutex_ = fork_safe_mutex<BlockCache>();
  std::map<int64_t, SizeClass> classes_;
  std::atomic<int64_t> bytes_ = 0;
  int64_t clock_ = 0;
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
  const int64_t size = size_class(bytes);
  if (void* block = cache().take(size)) return block;
  if (void* block = from_system(size)) return block;
  release_cached();
  return from_system(size);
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
  try {
    cache().put(memory, size_class(bytes));
  } catch (const std::bad_alloc&) {
    to_system(memory, size_class(bytes));
  }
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
