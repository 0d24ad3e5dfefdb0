// Simulated device memory: a bump allocator over one mapped arena, with poisoning and guard bytes.
#include "sim/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/sizes.hpp"

namespace wick::sim {
namespace {

/// The arena costs only address space until its pages are touched.
constexpr int64_t kArenaBytes = int64_t{256} << 30;
constexpr int64_t kHugePage = 2 << 20;
/// The guard on each side of a buffer. It also gives buffers cudaMalloc's alignment.
constexpr int64_t kGuardBytes = 256;
/// These bytes are NaN in every floating dtype, so a read of a guard or of uninitialised memory
/// shows in the result.
constexpr std::byte kPoison{0xFF};
/// Only this much of a buffer is poisoned, so that a huge one's pages stay untouched.
constexpr int64_t kMostPoisoned = 64 << 20;

}  // namespace

void* Memory::allocate(int64_t bytes, int64_t most) {
  if (bytes > most - held_) return nullptr;
  if (arena_ == nullptr) {
    void* pages =
        mmap(nullptr, kArenaBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    // Huge pages make it cheaper to change every page's protection, which each synchronisation does
    // twice.
    madvise(pages, kArenaBytes, MADV_HUGEPAGE);
    arena_ = static_cast<std::byte*>(pages);
  }
  std::byte* data = arena_ + high_water_ + kGuardBytes;
  if (const auto spare = spare_.find(bytes); spare != spare_.end()) {
    data = spare->second;
    spare_.erase(spare);
  } else {
    const int64_t end = high_water_ + round_up(bytes, kGuardBytes) + 2 * kGuardBytes;
    if (end > kArenaBytes) return nullptr;
    high_water_ = end;
  }
  held_ += bytes;
  buffers_.emplace(data, Buffer{bytes});
  return data;
}

void Memory::release(void* memory) {
  const auto buffer = buffers_.find(static_cast<std::byte*>(memory));
  held_ -= buffer->second.capacity;
  spare_.emplace(buffer->second.capacity, buffer->first);
  buffers_.erase(buffer);
}

Memory::Buffers::const_iterator Memory::find(const void* address) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const auto after = buffers_.upper_bound(byte);
  if (after == buffers_.begin()) return buffers_.end();
  const auto buffer = std::prev(after);
  return byte < buffer->first + buffer->second.capacity ? buffer : buffers_.end();
}

bool Memory::contains(const void* address) const {
  const auto found = find(address);
  return found != buffers_.end();
}

void Memory::set_accessible(bool accessible) const {
  if (high_water_ == 0) return;
  mprotect(arena_, round_up(high_water_, kHugePage),
           accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void Memory::prepare(void* memory, int64_t bytes) {
  latest_ = static_cast<std::byte*>(memory);
  buffers_.at(latest_).used = bytes;
  std::fill_n(latest_ - kGuardBytes, kGuardBytes + std::min(bytes, kMostPoisoned), kPoison);
  std::fill_n(latest_ + bytes, kGuardBytes, kPoison);
}

bool Memory::has_intact_guards(const void* address) const {
  const auto buffer = find(address);
  if (buffer == buffers_.end() || buffer->second.used < 0) return true;
  const auto intact = [](const std::byte* guard) {
    return std::count(guard, guard + kGuardBytes, kPoison) == kGuardBytes;
  };
  return intact(buffer->first - kGuardBytes) && intact(buffer->first + buffer->second.used);
}

void Memory::overrun_latest() { latest_[buffers_.at(latest_).used] = std::byte{}; }

}  // namespace wick::sim
