// Steps through text that is already known to be valid UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wick::models {

inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// Reads the character at `at` in valid text, and moves past it.
inline char32_t next_character(std::string_view text, std::size_t& at) {
  const auto lead = static_cast<unsigned char>(text[at++]);
  if (lead < 0x80) return lead;
  const int more = 1 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
  char32_t c = lead & (0x3F >> more);
  for (int i = 0; i < more; ++i) c = c << 6 | (text[at++] & 0x3F);
  return c;
}

/// Reads the character that ends at `at`, and moves before it.
inline char32_t previous_character(std::string_view text, std::size_t& at) {
  --at;
  while (is_continuation(text[at])) --at;
  std::size_t start = at;
  return next_character(text, start);
}

void append_wide(std::string& text, char32_t c);

inline void append(std::string& text, char32_t c) {
  if (c < 0x80) {
    text += static_cast<char>(c);
  } else {
    append_wide(text, c);
  }
}

std::size_t count_characters(std::string_view text);

/// Removes the bytes and returns them as text, with U+FFFD for invalid sequences. An incomplete
/// character at the end stays in `bytes`, unless `last` says that no more will follow.
std::string take_text(std::string& bytes, bool last);

}  // namespace wick::models
