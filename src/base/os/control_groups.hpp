// The limits of Linux's control groups. `cpu_quota` is in process.hpp.
#pragma once

#include <cstdint>
#include <optional>

namespace wick::os {

/// The tightest limit on the bytes of memory among this process's control groups.
std::optional<std::int64_t> memory_quota();

}  // namespace wick::os
