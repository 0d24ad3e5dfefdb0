#pragma once

#include <wick/device.hpp>

#include <array>

namespace wick {

constexpr int kDeviceTypes = 3;

constexpr const char* name_of(DeviceType type) {
  return std::array<const char*, kDeviceTypes>{"cpu", "cuda", "sim"}[static_cast<int>(type)];
}

}  // namespace wick
