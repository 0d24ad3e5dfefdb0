// The CPU's implementation of the device interface.
#pragma once

#include "kernel/backend.hpp"

namespace wick::cpu {

kernel::Backend& backend();

}  // namespace wick::cpu
