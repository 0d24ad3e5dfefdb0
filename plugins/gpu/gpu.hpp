#pragma once

#include <atomic>

#include "gpu/allocator.hpp"
#include "gpu/fault.hpp"

namespace wick::gpu {

constexpr int kMostDevices = 64;

/// One device's streams, memory and faults. Nothing is asked of the driver before it is used.
class Gpu : detail::Pinned {
 public:
  explicit Gpu(int index) : index_(index), allocator_(index) {}

  Allocator& allocator() { return allocator_; }
  /// In the current stream's order.
  void* allocate(int64_t bytes);

  Stream default_stream();
  Stream next_extra_stream();
  /// This thread's.
  Stream current_stream();
  void use_stream(Stream stream, bool captured) const;
  [[nodiscard]] bool is_capturing() const;

  /// Call it for each address that work on the current stream uses.
  void note_use(const void* address);

  /// Waits for every stream but those of captures.
  void drain();
  Fault* fault_note();
  void throw_fault();

 private:
  void start();

  const int index_;
  Allocator allocator_;
  std::once_flag started_;
  Stream default_stream_;
  Fault* fault_ = nullptr;
  std::mutex mutex_;
  std::vector<Stream> extra_streams_;
  std::size_t streams_taken_ = 0;
  /// Until there are, no block can be used away from its home, and launches skip that lookup.
  std::atomic<bool> has_extra_streams_ = false;
};

}  // namespace wick::gpu
