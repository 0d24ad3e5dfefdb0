// A stream-ordered caching allocator for device and pinned memory. An allocation from the driver
// can take milliseconds and may synchronise the device, so a warmed-up step must never need one.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/driver.hpp"

namespace wick::gpu {

/// A block belongs to the stream that allocated it, its home. That stream can reuse it as soon as
/// it is freed, because a stream's work runs in order. If other streams have used the block, it is
/// reused only after an event on each has completed.
class Allocator : detail::Pinned {
 public:
  /// For a device, or for `driver::kHost`. Pinned blocks belong to no stream.
  explicit Allocator(int device);

  /// A `captured` block is reserved for its stream until `hand_over`, because that stream's graph
  /// holds its address.
  void* allocate(int64_t bytes, Stream home, bool captured = false);
  void release(void* memory) noexcept;

  /// Records that a stream uses an address, as PyTorch's `record_stream` does. Addresses from other
  /// allocators are ignored.
  void note_use(const void* address, Stream stream);

  /// Makes sure that no block is reused while work that is now queued on the device may use it,
  /// even on another library's stream. It waits for the device. That would break a capture, so
  /// during one, freed blocks are set aside, and the first allocation after it waits instead.
  void wait_for_other_libraries();

  /// Gives all of a graph's blocks to another stream. The device must be idle.
  void hand_over(Stream graph, Stream heir) noexcept;

  MemoryStats stats();
  void reset_peak();
  void empty_cache();
  void set_cache_limit(int64_t bytes);

  /// Freeing device memory synchronises the device, which would break a capture on any thread. So
  /// nothing goes back to the driver between these two calls.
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
  /// Does the wait that `wait_for_other_libraries` put off, if it now can.
  void settle();
  /// Moves waiting blocks whose events have completed to the free lists. With `waits`, it waits for
  /// all.
  void collect(bool waits);
  void trim(int64_t most);

  const int device_;
  std::mutex mutex_;
  std::map<const std::byte*, Block> blocks_;
  /// The free lists, by home stream and capacity.
  std::map<FreeListKey, std::vector<Block*>> free_;
  /// Freed blocks that other streams may still be using, the oldest first.
  std::deque<Block*> waiting_;
  /// Whether a wait for other libraries was put off, and the blocks that have been freed since.
  bool owes_wait_ = false;
  std::vector<Block*> set_aside_;
  MemoryStats stats_;
  int64_t limit_;
};

}  // namespace wick::gpu
