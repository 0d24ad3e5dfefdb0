// The caching allocator. Asking the driver takes up to milliseconds and may wait for the device, so
// a warmed-up step must never do it.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/driver.hpp"

namespace wick::gpu {

/// A block belongs to the stream that asked for it, and can be lent to that one again at once: its
/// work runs in order. If another stream has used it, it first waits for that stream's work.
class Allocator : detail::Pinned {
 public:
  /// For a device, or for `driver::kHost`. Pinned blocks belong to no stream.
  explicit Allocator(int device);

  /// A `captured` block stays with its stream, whose graph has its address, until `hand_over`.
  void* allocate(int64_t bytes, Stream home, bool captured = false);
  void release(void* memory) noexcept;

  /// Notes that a stream has work on an address. Those of other allocators are ignored.
  void note_use(const void* address, Stream stream);

  /// Gives all of a graph's blocks to another stream. The device must be idle.
  void hand_over(Stream graph, Stream heir) noexcept;

  MemoryStats stats();
  void reset_peak();
  void empty_cache();
  void set_cache_limit(int64_t bytes);

  /// Freeing waits for the whole device, which would break any capture that is open on any thread.
  /// So between these, nothing is freed.
  static void capture_begins();
  static void capture_ends() noexcept;

 private:
  struct Block {
    std::byte* data;
    int64_t capacity;
    Stream home;
    bool captured;
    std::vector<Stream> users = {};
    std::vector<driver::Event> awaited = {};
  };

  using FreeListKey = std::pair<const void*, int64_t>;

  Block& new_block(int64_t capacity, Stream home, bool captured);
  void add_to_free_list(Block& block);
  void collect(bool waits);
  void trim(int64_t most);

  const int device_;
  std::mutex mutex_;
  std::map<const std::byte*, Block> blocks_;
  /// By home and capacity.
  std::map<FreeListKey, std::vector<Block*>> free_;
  /// Freed, while other streams may still use them. The oldest is first.
  std::deque<Block*> waiting_;
  MemoryStats stats_;
  int64_t limit_;
};

}  // namespace wick::gpu
