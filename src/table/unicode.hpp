// What tables need of Unicode, through utf8proc.
#pragma once

#include <string>
#include <string_view>

namespace wick::tables {

std::string_view trim_unicode(std::string_view text);

/// Removes leading and trailing spaces, zero-width ones included, and control characters.
inline std::string_view trimmed(std::string_view text) {
  const auto plain = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  return text.empty() || (plain(text.front()) && plain(text.back())) ? text : trim_unicode(text);
}

/// Returns a key that ignores character width, runs of spaces and Unicode normalisation.
std::string canonical(std::string_view text);
/// Like `canonical`, but it also applies case folding.
std::string folded(std::string_view text);
/// As version 1 of the stored encoder folds its categories, which covers fewer letters.
std::string folded_as_version_1(std::string_view text);

}  // namespace wick::tables
