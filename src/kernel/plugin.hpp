// What a plug-in exports. It is private to a release. A plug-in links nothing of the library, which
// may be inside a program, so all that passes between the two is here.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "kernel/backend.hpp"

namespace wick::detail {

/// A point in a stream.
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

/// With PyTorch's defaults.
struct Switches {
  std::atomic<bool> matmul_tf32 = false;
  std::atomic<bool> cudnn_tf32 = true;
  std::atomic<bool> cudnn_benchmark = false;
  std::atomic<bool> cudnn_deterministic = false;
};

struct Host {
  std::string_view version;
  /// What the plug-in is taken for.
  DeviceType type;
  /// The name of this thread's op, or null. It lasts as long as the process.
  const char* (*running_op)();
  const Switches* switches;
  /// As CUDA counts it: 12040 is 12.4.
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

/// Captured work, with the memory that was allocated while it was captured.
class Recording : detail::Pinned {
 public:
  /// Ends the capture if it is still open, and waits for the device.
  virtual ~Recording() = default;

  /// While it is paused, this thread's work runs as usual.
  virtual void set_paused(bool paused) noexcept = 0;
  virtual void finish() = 0;
  virtual void replay() = 0;
};

/// A kind of device that has memory of its own, and works while the host goes on. Allocations,
/// launches and copies are ordered in the calling thread's current stream.
class Accelerator : public Backend {
 public:
  [[nodiscard]] virtual int device_count() const = 0;
  virtual std::string device_name(int device) = 0;

  virtual void* allocate_pinned(int64_t bytes) = 0;
  virtual void release_pinned(void* memory) noexcept = 0;
  /// Unless the host's side is pinned and the copy is `non_blocking`, that side is done with when
  /// this returns.
  virtual void copy(const Place& to, const Place& from, int64_t bytes, bool non_blocking) = 0;

  virtual Stream new_stream(int device) = 0;
  virtual Stream current_stream(int device) = 0;
  virtual void use_stream(Stream stream) noexcept = 0;
  virtual std::shared_ptr<Marker> mark(Stream stream, bool timed) = 0;
  virtual void hold_until(Stream stream, Marker& marker) = 0;

  /// Each of these, and each of a marker's waits, throws what a kernel has met.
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
