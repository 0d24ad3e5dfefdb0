// The interface that a device's plug-in exports. It may change in any release. A plug-in links
// nothing of the library, which may be linked statically into a program, so everything that passes
// between the two is declared here.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "kernel/backend.hpp"

namespace wick::detail {

/// A point in a stream: a CUDA event.
class Marker : Pinned {
 public:
  virtual ~Marker() = default;
  virtual bool has_passed() = 0;
  virtual void wait() = 0;
  virtual double milliseconds_to(Marker& end) = 0;
};

}  // namespace wick::detail

namespace wick::kernel {

using detail::Marker;

/// The switches for cuBLASLt and cuDNN. The defaults are PyTorch's.
struct Switches {
  std::atomic<bool> matmul_tf32 = false;
  std::atomic<bool> cudnn_tf32 = true;
  std::atomic<bool> cudnn_benchmark = false;
  std::atomic<bool> cudnn_deterministic = false;
};

struct Host {
  std::string_view version;
  /// The type of device that the library expects the plug-in to drive.
  DeviceType type;
  /// The name of this thread's op, or null. It lasts as long as the process.
  const char* (*running_op)();
  const Switches* switches;
  /// This is in CUDA's encoding, where 12040 means 12.4.
  int driver_version;
};

struct Stream {
  int device = 0;
  void* handle = nullptr;

  friend bool operator==(const Stream&, const Stream&) = default;
};

/// One end of a copy.
struct Place {
  static constexpr int kHost = -1;

  int device;
  void* data;
};

/// A captured CUDA graph, with the memory that was allocated during its capture.
class Recording : detail::Pinned {
 public:
  /// Ends the capture if it is still open, and waits for the device.
  virtual ~Recording() = default;

  /// While it is paused, this thread's work runs as usual.
  virtual void set_paused(bool paused) noexcept = 0;
  virtual void finish() = 0;
  virtual void replay() = 0;
};

/// A kind of device that has its own memory and runs asynchronously to the host. Allocations,
/// launches and copies are ordered in the calling thread's current stream.
class Accelerator : public Backend {
 public:
  [[nodiscard]] virtual int device_count() const = 0;
  virtual std::string device_name(int device) = 0;

  virtual void* allocate_pinned(int64_t bytes) = 0;
  virtual void release_pinned(void* memory) noexcept = 0;
  /// The host's buffer is free for use when this returns, unless it is pinned and the copy is
  /// `non_blocking`.
  virtual void copy(const Place& to, const Place& from, int64_t bytes, bool non_blocking) = 0;

  virtual Stream new_stream(int device) = 0;
  virtual Stream current_stream(int device) = 0;
  virtual void use_stream(Stream stream) noexcept = 0;
  virtual std::shared_ptr<Marker> mark(Stream stream, bool timed) = 0;
  virtual void hold_until(Stream stream, Marker& marker) = 0;

  /// These two, like `Marker::wait`, throw any fault that a kernel has reported.
  virtual void synchronize(Stream stream) = 0;
  virtual void synchronize(int device) = 0;
  /// Waits for the device, and leaves errors to the next synchronisation.
  virtual void drain(int device) noexcept = 0;

  /// From now on, this thread's work on the device is captured.
  virtual std::unique_ptr<Recording> record(int device) = 0;

 protected:
  ~Accelerator() = default;
};

/// The type of a plug-in's one symbol. It returns null, and says why, if no device can be used.
using OpenPlugin = Accelerator* (*)(const Host& host, std::string& reason);
constexpr const char* kPluginSymbol = "wick_open_plugin";

}  // namespace wick::kernel
