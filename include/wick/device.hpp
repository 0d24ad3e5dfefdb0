#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace wick {

enum class DeviceType : std::uint8_t {
  CPU = 0,
  CUDA = 1,
  /// A slow GPU simulator with strict checks, for tests.
  Sim = 2
};

/// The device that holds a tensor. Its availability is checked on use, not on construction.
class WICK_API Device {
 public:
  constexpr Device() = default;

  [[nodiscard]] static constexpr Device cpu() { return {}; }
  [[nodiscard]] static constexpr Device cuda(int index = 0) { return {DeviceType::CUDA, index}; }
  [[nodiscard]] static constexpr Device sim(int index = 0) { return {DeviceType::Sim, index}; }

  /// Reads "cpu", "cuda", "cuda:1", "sim" or "sim:1".
  [[nodiscard]] static Device parse(std::string_view text);

  [[nodiscard]] constexpr DeviceType type() const { return type_; }
  [[nodiscard]] constexpr int index() const { return index_; }
  [[nodiscard]] constexpr bool is_cpu() const { return type_ == DeviceType::CPU; }
  [[nodiscard]] constexpr bool is_cuda() const { return type_ == DeviceType::CUDA; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr Device(DeviceType type, int index) : type_(type), index_(index) {}

  DeviceType type_ = DeviceType::CPU;
  int index_ = 0;
};

/// Sets this thread's default device for new tensors and layers, until the guard is destroyed. It
/// does not affect tensors loaded from files, `from_blob`, or code called by the backward pass.
class WICK_API DefaultDevice : detail::Pinned {
 public:
  [[nodiscard]] explicit DefaultDevice(Device device);
  ~DefaultDevice();

 private:
  Device previous_;
};

[[nodiscard]] WICK_API std::string to_string(Device device);
WICK_API std::ostream& operator<<(std::ostream& stream, Device device);

}  // namespace wick
