#include "tensor/plugins.hpp"

#include <array>
#include <mutex>

#include "base/fail.hpp"
#include "base/os/library.hpp"
#include "base/thread_state.hpp"
#include "tensor/plugin_accelerator.hpp"
#include "tensor/plugin_files.hpp"

namespace wick {
namespace {

constinit std::array<std::atomic<kernel::Accelerator*>, kDeviceTypes> opened{};

/// Each plug-in keeps a copy of the switches. The mutex makes all see changes in the same order.
constinit std::mutex switches_mutex;
constinit kernel::Switches the_switches;
constinit std::array<const wick_plugin_accelerator*, kDeviceTypes> switch_readers{};

void publish_switches() {
  const auto& [matmul_tf32, cudnn_tf32, cudnn_benchmark, cudnn_deterministic] = the_switches;
  for (const wick_plugin_accelerator* reader : switch_readers) {
    if (reader != nullptr)
      reader->set_switches({matmul_tf32, cudnn_tf32, cudnn_benchmark, cudnn_deterministic});
  }
}

/// Returns 0 and sets `reason` if there is no driver. Asking the driver is cheap, whereas loading
/// CUDA's libraries costs 200 MB.
int nvidia_driver_version(std::string& reason) {
  std::string failure = "it gives its version as 0";
  int version = 0;
  if (void* driver = os::open_library("libcuda.so.1", failure)) {
    const auto ask = reinterpret_cast<int (*)(int*)>(os::find_symbol(driver, "cuDriverGetVersion"));
    if (ask == nullptr || ask(&version) != 0) version = 0;
  }
  if (version == 0) reason = text("no NVIDIA driver was found ({})", failure);
  return version;
}

Plugin open_plugin(DeviceType type) {
  const std::string file = text("libwick_{}.so", name_of(type));
  Plugin plugin;
  wick_plugin_host host{static_cast<int>(type), 0, [] { return thread_state().op; }};
  if (type == DeviceType::CUDA && os::can_open_libraries()) {
    host.driver_version = nvidia_driver_version(plugin.reason);
    if (host.driver_version == 0) return plugin;
  }
  const wick_plugin* table = load_plugin(file, plugin.reason);
  if (table == nullptr) return plugin;
  if (table->accelerator == nullptr) return {nullptr, text("{} is not a GPU's plug-in", file)};
  try {
    plugin.accelerator = open_accelerator(*table->accelerator, host);
  } catch (const Error& error) {
    return {nullptr, error.what()};
  }
  plugin.table = table;
  const std::scoped_lock lock(switches_mutex);
  switch_readers[static_cast<int>(type)] = table->accelerator;
  publish_switches();
  opened[static_cast<int>(type)] = plugin.accelerator;
  return plugin;
}

template <DeviceType Type>
const Plugin& plugin() {
  static const auto* const instance = new Plugin(open_plugin(Type));
  return *instance;
}

}  // namespace

const Plugin& plugin_for(DeviceType type) {
  return type == DeviceType::CUDA ? plugin<DeviceType::CUDA>() : plugin<DeviceType::Sim>();
}

kernel::Accelerator* opened_accelerator(DeviceType type) { return opened[static_cast<int>(type)]; }

const kernel::Switches& switches() { return the_switches; }

void set_switch(std::atomic<bool> kernel::Switches::* which, bool enabled) {
  const std::scoped_lock lock(switches_mutex);
  the_switches.*which = enabled;
  publish_switches();
}

}  // namespace wick
