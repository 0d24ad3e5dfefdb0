#pragma once

#include <wick/device.hpp>

#include "kernel/plugin.hpp"

namespace wick {

/// Each throws if the device is not available, and says why. `accelerator_of` throws for the CPU.
kernel::Backend& backend_of(Device device);
kernel::Accelerator& accelerator_of(Device device);

/// The bytes allocated on the CPU and on the devices of each plug-in that is open.
int64_t total_allocated_bytes();

}  // namespace wick
