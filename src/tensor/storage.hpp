#pragma once

#include <wick/device.hpp>

#include <atomic>
#include <functional>

#include "base/ref.hpp"
#include "base/small_blocks.hpp"
#include "base/thread_state.hpp"
#include "tensor/devices.hpp"

namespace wick {

/// Memory that Wick did not allocate.
struct ExternalMemory {
  void* data;
  std::function<void()> deleter = {};
  bool read_only = false;
  /// Whether its owner can still write to it.
  bool shared = true;
  Device device = {};
  /// The type of GPU for which the memory is pinned, or `CPU` if it is not pinned.
  DeviceType pinned_for = DeviceType::CPU;
};

/// The memory that a tensor and its views share.
struct Storage final : RefCounted, SmallObject<Storage> {
  Storage(int64_t bytes, Device device)
      : backend(backend_of(device)),
        device(device),
        bytes(bytes),
        data(static_cast<std::byte*>(backend.allocate(device.index(), bytes))),
        capture_id(device.is_cpu() ? 0 : thread_state().capture_id) {}

  Storage(int64_t bytes, ExternalMemory memory)
      : backend(backend_of(memory.device)),
        device(memory.device),
        bytes(bytes),
        data(static_cast<std::byte*>(memory.data)),
        deleter(std::move(memory.deleter)),
        external(true),
        read_only(memory.read_only),
        pinned_for(memory.pinned_for),
        shared(memory.shared) {}

  ~Storage() {
    if (log.watched) backend.forget(log);
    if (!external) backend.release(device.index(), data, bytes);
    if (deleter) deleter();
  }

  kernel::Backend& backend;
  const Device device;
  const int64_t bytes;
  std::byte* const data;
  const std::function<void()> deleter;
  /// The ID of the graph capture during which it was allocated, or 0.
  const std::uint32_t capture_id = 0;
  const bool external = false;
  const bool read_only = false;
  const DeviceType pinned_for = DeviceType::CPU;
  /// Whether it can be written outside `launch`, and so without incrementing the version counter.
  std::atomic<bool> shared = false;
  /// Whether all its half-precision values have been overwritten from other storage since an
  /// optimizer last cleared this flag. If so, the optimizer reinitialises their master weights.
  std::atomic<bool> overwritten = true;
  kernel::WriteLog log;
};

inline void destroy(Storage* storage) { delete storage; }

}  // namespace wick
