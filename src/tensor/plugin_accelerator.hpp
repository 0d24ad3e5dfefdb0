// Presents a plug-in's C table as a `kernel::Accelerator`.
#pragma once

#include "kernel/plugin.hpp"
#include "kernel/plugin_table.h"

namespace wick {

/// Throws if no device can be used. The result lasts as long as the process.
kernel::Accelerator* open_accelerator(const wick_plugin_accelerator& table,
                                      const wick_plugin_host& host);

}  // namespace wick
