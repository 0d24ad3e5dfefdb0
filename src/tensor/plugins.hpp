// Finds and opens the plug-ins, each on its first use.
#pragma once

#include <string>

#include "kernel/plugin.hpp"

namespace wick {

struct Plugin {
  /// This is null if the plug-in cannot be used, and `reason` then says why.
  kernel::Accelerator* accelerator = nullptr;
  std::string reason;
};

/// Loads a file from the folder that the user names, or else from the one where the library is or
/// would be installed. On failure it gives null and sets `reason`.
void* open_plugin_file(const std::string& file, std::string& reason);

const Plugin& plugin_for(DeviceType type);

/// Returns null unless the plug-in is open already. It never loads one.
kernel::Accelerator* opened_accelerator(DeviceType type);

/// The settings that plug-ins read. Changing one loads nothing.
kernel::Switches& switches();

}  // namespace wick
