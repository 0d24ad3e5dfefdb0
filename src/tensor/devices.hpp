#pragma once

#include <wick/device.hpp>

#include "kernel/backend.hpp"

namespace wick {

/// Throws if the device is not there, and says why.
const kernel::Backend& backend_of(Device device);

}  // namespace wick
