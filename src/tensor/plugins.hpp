// Finds and opens the plug-ins, each on its first use.
#pragma once

#include <string>

#include "kernel/plugin.hpp"

namespace wick {

struct Plugin {
  /// Null if it cannot be used, for the reason given.
  kernel::Accelerator* accelerator = nullptr;
  std::string reason;
};

/// Loads a file from the folder that the user names, or else from the one where the library is or
/// would be installed. On failure it gives null and sets `reason`.
void* open_plugin_file(const std::string& file, std::string& reason);

const Plugin& plugin_for(DeviceType type);

/// Null unless the plug-in is open already.
kernel::Accelerator* opened_accelerator(DeviceType type);

/// The settings that plug-ins read. Changing one loads nothing.
kernel::Switches& switches();

}  // namespace wick
