// GPU streams and events. An op on a GPU returns once its work is queued, and a stream runs its
// queue in order. Reading values back to the host waits for the current stream.
#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <memory>

namespace wick {

namespace detail {
class Marker;
}

/// Waits for all of a device's streams. An asynchronous kernel error is thrown from here, or from
/// any other call that synchronises. On the CPU it does nothing.
WICK_API void synchronize(Device device);

/// Marks a point in a stream's queue. Copies refer to the same event.
class WICK_API Event {
 public:
  // A move copies, so that a moved-from event remains valid.
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  [[nodiscard]] Device device() const { return device_; }
  /// Returns whether all work queued before the event has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;
  /// Returns the milliseconds from this event to `end`, once both have completed. Both need
  /// `enable_timing`.
  [[nodiscard]] double elapsed_time(const Event& end) const;

 private:
  friend class Stream;
  Event(Device device, std::shared_ptr<detail::Marker> marker, bool timed)
      : device_(device), marker_(std::move(marker)), timed_(timed) {}

  Device device_;
  std::shared_ptr<detail::Marker> marker_;
  bool timed_;
};

struct EventOptions {
  bool enable_timing = false;
};

/// A queue of GPU work. A tensor's memory is never reused while any stream still has work on it.
/// But to read what another stream wrote, a stream must first wait for that stream.
class WICK_API Stream {
 public:
  /// Takes a stream from the device's pool of 32 extra streams, round-robin.
  explicit Stream(Device device);

  /// Returns the stream on which this thread's ops are queued. Without a `StreamGuard`, all threads
  /// share the default stream.
  [[nodiscard]] static Stream current(Device device);

  [[nodiscard]] Device device() const { return device_; }
  /// The `cudaStream_t`, for kernels of your own.
  [[nodiscard]] void* native_handle() const;

  /// Whether all its work has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;

  [[nodiscard]] Event record_event(const EventOptions& options = {}) const;
  /// Both make this stream's later work wait. Neither blocks the calling thread.
  void wait_event(const Event& event) const;
  void wait_stream(const Stream& other) const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  friend class StreamGuard;
  Stream(Device device, void* handle) : device_(device), handle_(handle) {}

  Device device_;
  void* handle_;
};

/// Makes `stream` this thread's current stream on its device until the guard is destroyed. It
/// applies to the backward pass too.
class WICK_API StreamGuard : detail::Pinned {
 public:
  [[nodiscard]] explicit StreamGuard(const Stream& stream);
  ~StreamGuard();

 private:
  Stream previous_;
};

}  // namespace wick
