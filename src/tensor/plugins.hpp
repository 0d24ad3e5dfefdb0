// Opens the devices' plug-ins, each on its first use.
#pragma once

#include <string>

#include "kernel/plugin.hpp"
#include "kernel/plugin_table.h"

namespace wick {

struct Plugin {
  /// This is null if the plug-in cannot be used, and `reason` then says why.
  kernel::Accelerator* accelerator = nullptr;
  std::string reason;
  const wick_plugin* table = nullptr;
};

const Plugin& plugin_for(DeviceType type);

/// Returns null unless the plug-in is open already. It never loads one.
kernel::Accelerator* opened_accelerator(DeviceType type);

/// The settings that plug-ins read. Changing one loads nothing.
const kernel::Switches& switches();
void set_switch(std::atomic<bool> kernel::Switches::* which, bool enabled);

}  // namespace wick
