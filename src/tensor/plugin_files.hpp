// Finds a plug-in's file, loads it, and checks that it belongs to this library.
#pragma once

#include <string>

#include "kernel/plugin_table.h"

namespace wick {

/// Looks in the folder that the user names, or else where the library is or would be installed. On
/// failure it gives null and sets `reason`.
const wick_plugin* load_plugin(const std::string& file, std::string& reason);

}  // namespace wick
