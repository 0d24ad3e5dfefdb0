#pragma once

#include <cstdint>

namespace wick::os {

/// The bytes of this process that are in memory, or 0 if the system does not say.
std::int64_t resident_bytes();

/// Gives the system the pages that `free` has kept.
void trim_heap();

}  // namespace wick::os
