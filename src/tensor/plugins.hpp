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

const Plugin& plugin_for(DeviceType type);

/// Null unless the plug-in is open already.
kernel::Accelerator* opened_accelerator(DeviceType type);

/// The settings that plug-ins read. Changing one loads nothing.
kernel::Switches& switches();

}  // namespace wick
