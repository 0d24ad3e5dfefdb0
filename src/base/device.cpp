#include <wick/device.hpp>

#include <charconv>
#include <ostream>

#include "base/device_types.hpp"
#include "base/fail.hpp"

namespace wick {

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  const std::string_view name = text.substr(0, text.find(':'));
  for (const DeviceType type : {DeviceType::CUDA, DeviceType::Sim}) {
    if (name != name_of(type)) continue;
    if (name == text) return {type, 0};
    int index = -1;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data() + name.size() + 1, end, index).ptr == end && index >= 0) {
      return {type, index};
    }
  }
  fail(ErrorKind::Device, R"("{}" names no device: expected "cpu", "cuda" or "cuda:N")", text);
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : text("{}:{}", name_of(device.type()), device.index());
}

std::ostream& operator<<(std::ostream& stream, Device device) {
  return stream << to_string(device);
}

}  // namespace wick
