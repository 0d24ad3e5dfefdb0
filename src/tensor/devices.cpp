#include "tensor/devices.hpp"

#include <wick/runtime.hpp>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "cpu/backend.hpp"
#include "tensor/plugins.hpp"

namespace wick {

kernel::Accelerator& accelerator_of(Device device) {
  if (device.is_cpu()) fail(ErrorKind::Device, "this needs a GPU, but the device is the CPU");
  const Plugin& plugin = plugin_for(device.type());
  if (plugin.accelerator == nullptr) {
    fail(ErrorKind::Device, "{} is not available: {}", device, plugin.reason);
  }
  const int count = plugin.accelerator->device_count();
  if (device.index() < 0 || device.index() >= count) {
    fail(ErrorKind::Device, "{} is not available: the last device is {}:{}", device,
         name_of(device.type()), count - 1);
  }
  return *plugin.accelerator;
}

kernel::Backend& backend_of(Device device) {
  return device.is_cpu() ? cpu::backend() : accelerator_of(device);
}

int64_t total_allocated_bytes() {
  int64_t total = cpu::backend().memory_stats(0).allocated_bytes;
  for (const DeviceType type : {DeviceType::CUDA, DeviceType::Sim}) {
    kernel::Accelerator* accelerator = opened_accelerator(type);
    for (int i = 0; accelerator != nullptr && i < accelerator->device_count(); ++i) {
      total += accelerator->memory_stats(i).allocated_bytes;
    }
  }
  return total;
}

std::string_view version() { return WICK_VERSION; }

std::vector<Device> devices() {
  std::vector<Device> found{Device::cpu()};
  for (int i = 0; i < cuda::device_count(); ++i) found.push_back(Device::cuda(i));
  return found;
}

std::string device_name(Device device) {
  return device.is_cpu() ? "CPU" : accelerator_of(device).device_name(device.index());
}

namespace cuda {

int device_count() {
  const kernel::Accelerator* accelerator = plugin_for(DeviceType::CUDA).accelerator;
  return accelerator != nullptr ? accelerator->device_count() : 0;
}

bool cudnn_is_available() { return device_count() > 0; }

bool matmul_allow_tf32() { return switches().matmul_tf32; }
void set_matmul_allow_tf32(bool enabled) { set_switch(&kernel::Switches::matmul_tf32, enabled); }
bool cudnn_allow_tf32() { return switches().cudnn_tf32; }
void set_cudnn_allow_tf32(bool enabled) { set_switch(&kernel::Switches::cudnn_tf32, enabled); }
bool cudnn_benchmark() { return switches().cudnn_benchmark; }
void set_cudnn_benchmark(bool enabled) { set_switch(&kernel::Switches::cudnn_benchmark, enabled); }
bool cudnn_deterministic() { return switches().cudnn_deterministic; }
void set_cudnn_deterministic(bool enabled) {
  set_switch(&kernel::Switches::cudnn_deterministic, enabled);
}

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
