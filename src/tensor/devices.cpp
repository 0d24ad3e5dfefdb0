#include "tensor/devices.hpp"

#include <wick/runtime.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "cpu/backend.hpp"

namespace wick {

const kernel::Backend& backend_of(Device device) {
  if (!device.is_cpu())
    fail(ErrorKind::Device, "{} is not available: Wick has no CUDA plug-in", device);
  return cpu::kBackend;
}

std::string_view version() { return WICK_VERSION; }

std::vector<Device> devices() { return {Device::cpu()}; }

namespace cuda {

static constinit std::atomic<bool> benchmarks = false;

int device_count() { return static_cast<int>(std::ranges::count_if(devices(), &Device::is_cuda)); }
bool cudnn_is_available() { return device_count() > 0; }
bool cudnn_benchmark() { return benchmarks; }
void set_cudnn_benchmark(bool enabled) { benchmarks = enabled; }

}  // namespace cuda

MemoryStats memory_stats(Device device) {
  const Op op("memory_stats");
  return backend_of(device).memory_stats(device.index());
}

void reset_peak_memory_stats(Device device) {
  const Op op("reset_peak_memory_stats");
  backend_of(device).reset_peak(device.index());
}

void empty_cache(Device device) {
  const Op op("empty_cache");
  backend_of(device).empty_cache(device.index());
}

void set_cache_limit(int64_t bytes, Device device) {
  const Op op("set_cache_limit");
  if (bytes < 0) fail(ErrorKind::Value, "the limit cannot be negative, as {} is", bytes);
  backend_of(device).set_cache_limit(device.index(), bytes);
}

}  // namespace wick
