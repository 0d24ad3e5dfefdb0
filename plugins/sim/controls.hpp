// What tests can set and observe in the simulated device.
#pragma once

#include <wick/api.hpp>

#include <atomic>
#include <cstdint>

namespace wick::sim {

struct Controls {
  /// Allocations fail beyond this, on each device. `WICK_SIM_MEMORY` sets it at the start.
  std::atomic<std::int64_t> memory_bytes = std::int64_t{80} << 30;
  std::atomic<std::int64_t> most_convolution_elements = INT32_MAX;
  /// The compute capability that both devices report.
  std::atomic<int> capability = 90;
  /// Makes the next kernel write one byte past the last buffer that was allocated.
  std::atomic<bool> overruns = false;

  /// The calls that would make a host wait for a real device.
  std::atomic<std::int64_t> waits = 0;
  /// Kernels, copies and replays that the host has queued.
  std::atomic<std::int64_t> launches = 0;
  /// The device whose context the last allocation of pinned memory used.
  std::atomic<int> pinned_through = -1;

  /// Queues a copy as another library would, on a stream that Wick does not know.
  void (*copy_on_foreign_stream)(int device, void* to, const void* from,
                                 std::int64_t bytes) = nullptr;
};

}  // namespace wick::sim

extern "C" WICK_API wick::sim::Controls* wick_sim_controls();
