// The order of work on a GPU. An op there returns once its work is queued, and a stream runs its
// queue in order. Reading values out waits for the current stream.
#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <memory>

namespace wick {

namespace detail {
class Marker;
}

/// Waits for all of a device's streams. An error that a kernel has met is thrown from here, or from
/// any other wait. On the CPU it does nothing.
WICK_API void synchronize(Device device);

/// A point in a stream's queue. Copies of the handle name the same point.
class WICK_API Event {
 public:
  // There is no move, which would leave a handle without a point.
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  [[nodiscard]] Device device() const { return device_; }
  /// Whether the work before it has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;
  /// The milliseconds from this to `end`, once both have passed. Both need `enable_timing`.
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

/// Names a queue of work. A tensor's memory is never reused while any stream still has work on it,
/// but a stream sees what another wrote only if it waits for that one.
class WICK_API Stream {
 public:
  /// Takes the next of the device's 32 extra streams, in turn.
  explicit Stream(Device device);

  /// The stream that this thread's ops go to. Without a `StreamGuard`, all threads share one.
  [[nodiscard]] static Stream current(Device device);

  [[nodiscard]] Device device() const { return device_; }
  /// The `cudaStream_t`, for kernels of your own.
  [[nodiscard]] void* native_handle() const;

  /// Whether all its work has finished.
  [[nodiscard]] bool query() const;
  void synchronize() const;

  [[nodiscard]] Event record_event(const EventOptions& options = {}) const;
  /// Each holds back this stream's later work, and not the caller.
  void wait_event(const Event& event) const;
  void wait_stream(const Stream& other) const;

  friend bool operator==(const Stream&, const Stream&) = default;

 private:
  friend class StreamGuard;
  Stream(Device device, void* handle) : device_(device), handle_(handle) {}

  Device device_;
  void* handle_;
};

/// While it lives, this thread's ops on the stream's device go to that stream, backward's too.
class WICK_API StreamGuard : detail::Pinned {
 public:
  [[nodiscard]] explicit StreamGuard(const Stream& stream);
  ~StreamGuard();

 private:
  Stream previous_;
};

}  // namespace wick
