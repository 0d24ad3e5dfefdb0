// The sets of code points that a regular expression's atoms match.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace wick::models::schema {

inline constexpr char32_t kLastCodePoint = 0x10FFFF;

/// Inclusive ranges, which are sorted and do not touch.
using CharSet = std::vector<std::pair<char32_t, char32_t>>;

/// Dialects disagree on classes such as \w, which is ASCII in ECMAScript and Unicode in Python and
/// Rust. Output must match in all of them, so a class has a bound on each side.
struct CharClass {
  static CharClass range(char32_t first, char32_t last);
  /// The class of \d, \s or \w, or that of "." for a full stop.
  static CharClass shorthand(char letter);
  /// A Unicode general category, such as "L" or "Nd".
  static std::optional<CharClass> category(std::string_view name);

  void add(const CharClass& other);
  [[nodiscard]] CharClass negated() const;

  CharSet in_every_dialect;
  CharSet in_some_dialect;
};

}  // namespace wick::models::schema
