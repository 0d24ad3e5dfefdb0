#pragma once

#include "kernel/backend.hpp"

namespace wick::cpu {

extern const kernel::Backend kBackend;

}  // namespace wick::cpu
