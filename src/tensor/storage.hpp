#pragma once

#include <wick/device.hpp>

#include <atomic>
#include <functional>

#include "base/ref.hpp"
#include "base/small_blocks.hpp"
#include "tensor/devices.hpp"

namespace wick {

/// Memory that Wick did not allocate.
struct ExternalMemory {
  void* data;
  std::function<void()> deleter = {};
  bool read_only = false;
  /// Whether its owner can still write to it.
  bool shared = true;
};

/// The memory that a tensor and its views share.
struct Storage final : RefCounted, SmallObject<Storage> {
  Storage(int64_t bytes, Device device)
      : backend(backend_of(device)),
        device(device),
        bytes(bytes),
        data(static_cast<std::byte*>(backend.allocate(device.index(), bytes))) {}

  Storage(int64_t bytes, Device device, ExternalMemory memory)
      : backend(backend_of(device)),
        device(device),
        bytes(bytes),
        data(static_cast<std::byte*>(memory.data)),
        deleter(std::move(memory.deleter)),
        external(true),
        read_only(memory.read_only),
        shared(memory.shared) {}

  ~Storage() {
    if (log.watched) backend.forget(log);
    if (!external) backend.release(device.index(), data, bytes);
    if (deleter) deleter();
  }

  const kernel::Backend& backend;
  const Device device;
  const int64_t bytes;
  std::byte* const data;
  const std::function<void()> deleter;
  const bool external = false;
  const bool read_only = false;
  /// Whether it can be written without passing the launch point.
  std::atomic<bool> shared = false;
  kernel::WriteLog log;
};

inline void destroy(Storage* storage) { delete storage; }

}  // namespace wick
