#include "tensor/plugins.hpp"

#include <array>
#include <filesystem>

#include "base/os/library.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "base/thread_state.hpp"

namespace wick {
namespace {

constinit std::array<std::atomic<kernel::Accelerator*>, kDeviceTypes> opened{};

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

std::string self_contained_refusal(const std::string& file) {
  return text(
      "this build of Wick is self-contained, so it cannot load the plug-in {}: use an installed "
      "library or program, on Linux. For Go, give that library's path in WICK_LIBRARY",
      file);
}

Plugin open_plugin(DeviceType type) {
  const std::string file = text("libwick_{}.so", name_of(type));
  if (!os::can_open_libraries()) return {nullptr, self_contained_refusal(file)};
  Plugin plugin;
  kernel::Host host{version(), type, [] { return thread_state().op; }, &switches(), 0};
  if (type == DeviceType::CUDA) {
    host.driver_version = nvidia_driver_version(plugin.reason);
    if (host.driver_version == 0) return plugin;
  }
  void* library = open_plugin_file(file, plugin.reason);
  if (library == nullptr) return plugin;
  void* symbol = os::find_symbol(library, kernel::kPluginSymbol);
  if (symbol == nullptr) return {nullptr, text("{} is not a plug-in of Wick's", file)};
  plugin.accelerator = reinterpret_cast<kernel::OpenPlugin>(symbol)(host, plugin.reason);
  opened[static_cast<int>(type)] = plugin.accelerator;
  return plugin;
}

template <DeviceType Type>
const Plugin& plugin() {
  static const auto* const instance = new Plugin(open_plugin(Type));
  return *instance;
}

}  // namespace

void* open_plugin_file(const std::string& file, std::string& reason) {
  namespace fs = std::filesystem;
  if (!os::can_open_libraries()) {
    reason = self_contained_refusal(file);
    return nullptr;
  }
  std::vector<fs::path> folders;
  if (const std::optional<std::string> given = os::environment("WICK_PLUGIN_DIR")) {
    folders = {*given};
  } else {
    const fs::path own = os::own_folder();
    folders = {own, (own / WICK_BIN_TO_LIB).lexically_normal()};
  }
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    if (!fs::exists(folder / file, ignored)) continue;
    void* library = os::open_library((folder / file).string(), reason);
    if (library == nullptr) reason = text("the plug-in {} does not load: {}", file, reason);
    return library;
  }
  reason = text("the plug-in {} is not in {}: put it there, or name its folder in WICK_PLUGIN_DIR",
                file, folders.back().string());
  return nullptr;
}

const Plugin& plugin_for(DeviceType type) {
  return type == DeviceType::CUDA ? plugin<DeviceType::CUDA>() : plugin<DeviceType::Sim>();
}

kernel::Accelerator* opened_accelerator(DeviceType type) { return opened[static_cast<int>(type)]; }

kernel::Switches& switches() {
  static constinit kernel::Switches instance;
  return instance;
}

}  // namespace wick
