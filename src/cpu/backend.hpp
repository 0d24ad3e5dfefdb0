#pragma once

#include "kernel/backend.hpp"

namespace wick::cpu {

kernel::Backend& backend();

}  // namespace wick::cpu
