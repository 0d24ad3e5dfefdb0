// The little of Unicode that tables need. The core has no library for it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wick::tables {

struct CodePoint {
  char32_t value;
  /// In bytes. 0 if the text does not start with valid UTF-8.
  std::size_t size;
};

CodePoint first_code_point(std::string_view text);
void append_utf8(std::string& text, char32_t value);

/// With U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

std::string_view trim_slowly(std::string_view text);

/// Without outer spaces, visible or not, and control characters.
inline std::string_view trimmed(std::string_view text) {
  const auto plain = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  return text.empty() || (plain(text.front()) && plain(text.back())) ? text : trim_slowly(text);
}

/// The same for texts that differ only in case or width, in the kind and number of their spaces, or
/// in whether accents are characters of their own.
std::string folded(std::string_view text);

/// In quotes, on one line, and cut short if it is long: for a message.
std::string shown(std::string_view text);

}  // namespace wick::tables
