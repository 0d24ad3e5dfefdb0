// Limits on the sizes in the config of a ResNet.
#pragma once

#include <cstdint>

#include "base/fail.hpp"

namespace wick::models {

/// These limits are far above any published network, and low enough that no product of sizes
/// overflows.
constexpr std::int64_t kMostPictureLayers = 1 << 10;
constexpr std::int64_t kMostPictureWidth = 1 << 16;

inline void check_setting(const char* network, const char* name, std::int64_t value,
                          std::int64_t most, std::int64_t least = 1) {
  if (value >= least && value <= most) return;
  fail(ErrorKind::Value, "{}: {} must be from {} to {}, not {}", network, name, least, most, value);
}

}  // namespace wick::models
