// The GPU's caching allocator: a free list for each stream and size class. Blocks are never split.
#include "gpu/allocator.hpp"

#include <algorithm>
#include <bit>

#include "base/device_types.hpp"
#include "base/fail.hpp"
#include "gpu/gpu.hpp"

namespace wick::gpu {
namespace {

// The cache of pinned memory is limited because its pages cannot be swapped out, even when unused.
constexpr int64_t kPinnedCacheLimit = int64_t{1} << 30;

/// Rounds a size up to its class. There are eight classes for each power of two, so a large block
/// wastes at most an eighth. Small ones are multiples of 512 bytes.
int64_t capacity_for(int64_t bytes) {
  constexpr int64_t kSmallest = 512;
  const auto step = static_cast<int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 8);
  return round_up(std::max<int64_t>(bytes, 1), std::max(step, kSmallest));
}

[[noreturn]] void fail_memory(int device, int64_t bytes, int64_t held) {
  if (device == driver::kHost) {
    fail(ErrorKind::Memory, "out of pinned memory: {} bytes were asked for, beside {} in use",
         bytes, held);
  }
  fail(ErrorKind::Memory,
       "{}:{} is out of memory: {} bytes were asked for, where {} are free and tensors hold {}",
       name_of(driver::type()), device, bytes, driver::free_bytes(device), held);
}

void* take_from_driver(int device, int64_t bytes) {
  return device == driver::kHost ? driver::allocate_pinned(gpu_in_use(), bytes)
                                 : driver::allocate(device, bytes);
}

std::mutex capture_mutex;
int open_captures = 0;

/// Waits for all of a device's work, and returns true, unless a capture is open.
bool try_synchronize(int device) {
  const std::scoped_lock lock(capture_mutex);
  if (open_captures > 0) return false;
  driver::synchronize_device(device);
  return true;
}

}  // namespace

Allocator::Allocator(int device)
    : device_(device), limit_(device == driver::kHost ? kPinnedCacheLimit : INT64_MAX) {}

void Allocator::capture_begins() {
  const std::scoped_lock lock(capture_mutex);
  ++open_captures;
}

void Allocator::capture_ends() noexcept {
  const std::scoped_lock lock(capture_mutex);
  --open_captures;
}

void* Allocator::allocate(int64_t bytes, Stream home, bool captured) {
  const std::scoped_lock lock(mutex_);
  if (bytes > INT64_MAX / 2) fail_memory(device_, bytes, stats_.allocated_bytes);
  settle();
  collect(false);
  const int64_t capacity = capacity_for(bytes);
  Block* block = nullptr;
  if (const auto free_list = free_.find({home.handle, capacity});
      free_list != free_.end() && !free_list->second.empty()) {
    block = free_list->second.back();
    free_list->second.pop_back();
  } else {
    block = &new_block(capacity, home, captured);
  }
  stats_.cached_bytes -= capacity;
  stats_.allocated_bytes += capacity;
  stats_.peak_allocated_bytes = std::max(stats_.peak_allocated_bytes, stats_.allocated_bytes);
  if (device_ != driver::kHost) driver::lend(home, block->data, bytes);
  return block->data;
}

Allocator::Block& Allocator::new_block(int64_t capacity, Stream home, bool captured) {
  void* memory = take_from_driver(device_, capacity);
  if (memory == nullptr) {
    trim(0);
    memory = take_from_driver(device_, capacity);
  }
  if (memory == nullptr) fail_memory(device_, capacity, stats_.allocated_bytes);
  auto* data = static_cast<std::byte*>(memory);
  stats_.cached_bytes += capacity;
  return blocks_.emplace(data, Block{data, capacity, home, captured}).first->second;
}

void Allocator::release(void* memory) noexcept {
  const std::scoped_lock lock(mutex_);
  Block& block = blocks_.find(static_cast<std::byte*>(memory))->second;
  stats_.allocated_bytes -= block.capacity;
  stats_.cached_bytes += block.capacity;
  try {
    for (const Stream user : std::exchange(block.users, {})) {
      block.awaited.push_back(driver::record(user, false));
    }
    if (owes_wait_ && !block.captured) {
      set_aside_.push_back(&block);
    } else if (block.awaited.empty()) {
      add_to_free_list(block);
    } else {
      waiting_.push_back(&block);
    }
    if (stats_.cached_bytes > limit_) trim(limit_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The driver has failed or is shutting down. The block is never reused, which is safe.
  }
}

void Allocator::add_to_free_list(Block& block) {
  free_[{block.home.handle, block.capacity}].push_back(&block);
}

void Allocator::wait_for_other_libraries() {
  if (try_synchronize(device_)) return;
  const std::scoped_lock lock(mutex_);
  owes_wait_ = true;
}

void Allocator::settle() {
  if (!owes_wait_ || !try_synchronize(device_)) return;
  waiting_.insert(waiting_.end(), set_aside_.begin(), set_aside_.end());
  set_aside_.clear();
  owes_wait_ = false;
}

void Allocator::collect(bool waits) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    std::vector<driver::Event>& events = waiting_.front()->awaited;
    for (; !events.empty(); events.pop_back()) {
      if (waits) driver::synchronize(events.back());
      if (!driver::has_passed(events.back())) return;
      driver::discard(events.back());
    }
    add_to_free_list(*waiting_.front());
  }
}

void Allocator::trim(int64_t most) {
  settle();
  const std::scoped_lock lock(capture_mutex);
  if (open_captures > 0) return;
  collect(true);
  for (auto& [free_list, blocks] : free_) {
    for (; stats_.cached_bytes > most && !blocks.empty() && !blocks.back()->captured;
         blocks.pop_back()) {
      const Block& block = *blocks.back();
      if (device_ == driver::kHost) {
        driver::release_pinned(gpu_in_use(), block.data);
      } else {
        driver::synchronize(block.home);
        driver::release(device_, block.data);
      }
      stats_.cached_bytes -= block.capacity;
      blocks_.erase(blocks_.find(block.data));
    }
  }
  std::erase_if(free_, [](const auto& free_list) { return free_list.second.empty(); });
}

void Allocator::note_use(const void* address, Stream stream) {
  const std::scoped_lock lock(mutex_);
  const auto* byte = static_cast<const std::byte*>(address);
  const auto after = blocks_.upper_bound(byte);
  if (after == blocks_.begin()) return;
  Block& block = std::prev(after)->second;
  if (byte >= block.data + block.capacity || block.captured || stream == block.home) return;
  if (std::ranges::count(block.users, stream) == 0) block.users.push_back(stream);
}

void Allocator::hand_over(Stream graph, Stream heir) noexcept {
  const std::scoped_lock lock(mutex_);
  for (auto& [address, block] : blocks_) {
    if (block.home != graph) continue;
    block.home = heir;
    block.captured = false;
  }
  auto free_list = free_.lower_bound({graph.handle, 0});
  for (; free_list != free_.end() && free_list->first.first == graph.handle;
       free_list = free_.erase(free_list)) {
    for (Block* block : free_list->second) add_to_free_list(*block);
  }
}

MemoryStats Allocator::stats() {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

void Allocator::reset_peak() {
  const std::scoped_lock lock(mutex_);
  stats_.peak_allocated_bytes = stats_.allocated_bytes;
}

void Allocator::empty_cache() {
  const std::scoped_lock lock(mutex_);
  trim(0);
}

void Allocator::set_cache_limit(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  limit_ = bytes;
  trim(bytes);
}

}  // namespace wick::gpu
