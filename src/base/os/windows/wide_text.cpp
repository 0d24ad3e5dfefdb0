#include "base/os/windows/wide_text.hpp"

#include <wick/text.hpp>

#include <windows.h>

#include <filesystem>

#include "base/fail.hpp"

namespace wick::os {

std::wstring to_wide(std::string_view utf8) {
  if (const std::size_t valid = valid_utf8_length(utf8); valid < utf8.size()) {
    fail(ErrorKind::Value, R"(a name must be UTF-8, but "{}" is followed by the byte 0x{:02X})",
         utf8.substr(0, valid), static_cast<unsigned char>(utf8[valid]));
  }
  const auto size = static_cast<int>(utf8.size());
  std::wstring wide(size, L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(std::wstring_view wide) {
  constexpr int kMostBytesPerUnit = 3;
  const auto size = static_cast<int>(wide.size());
  std::string utf8(wide.size() * kMostBytesPerUnit, '\0');
  utf8.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, utf8.data(),
                                  size * kMostBytesPerUnit, nullptr, nullptr));
  return utf8;
}

}  // namespace wick::os

// prelude.hpp puts these in the place of libc++'s. It first asks for the size, with no room.
std::size_t std::filesystem::wick_utf8_to_wide(const std::string& utf8, wchar_t* out,
                                               std::size_t room) {
  const std::wstring wide = wick::os::to_wide(utf8);
  return room == 0 ? wide.size() : wide.copy(out, room);
}

std::size_t std::filesystem::wick_wide_to_utf8(const std::wstring& wide, char* out,
                                               std::size_t room) {
  const std::string utf8 = wick::os::to_utf8(wide);
  return room == 0 ? utf8.size() : utf8.copy(out, room);
}
