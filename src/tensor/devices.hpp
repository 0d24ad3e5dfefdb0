#pragma once

#include <wick/device.hpp>

#include "kernel/plugin.hpp"

namespace wick {

/// Each throws if the device is not there, and says why. The CPU is no accelerator.
kernel::Backend& backend_of(Device device);
kernel::Accelerator& accelerator_of(Device device);

/// On the CPU and on each device that has been used.
int64_t total_allocated_bytes();

}  // namespace wick
