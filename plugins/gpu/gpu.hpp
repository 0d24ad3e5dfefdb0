// The state of one GPU: its streams, its allocator and its fault record.
#pragma once

#include <atomic>

#include "gpu/allocator.hpp"
#include "gpu/fault.hpp"

namespace wick::gpu {

constexpr int kMostDevices = 64;

/// The GPU that this thread used last, or else one that another thread has started, or else the
/// first. Calls that belong to no GPU borrow its context, because a new one takes device memory.
int gpu_in_use();

/// It makes no call to the driver until the device is first used.
class Gpu : detail::Pinned {
 public:
  explicit Gpu(int index) : index_(index), allocator_(index) {}

  Allocator& allocator() { return allocator_; }
  /// Allocates memory for use on the current stream.
  void* allocate(int64_t bytes);

  Stream default_stream();
  Stream next_extra_stream();
  /// The calling thread's current stream.
  Stream current_stream();
  void use_stream(Stream stream, bool captured) const;
  [[nodiscard]] bool is_capturing() const;

  /// Must be called for each address that work on the current stream uses.
  void note_use(const void* address);

  /// Synchronises every stream, except those that are being captured.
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
  /// While this is false, no block can be used outside its home stream, so launches skip tracking.
  std::atomic<bool> has_extra_streams_ = false;
};

}  // namespace wick::gpu
