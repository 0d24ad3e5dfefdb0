#include "models/serving/schema/char_class.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <iterator>

namespace wick::models::schema {
namespace {

CharSet united(const CharSet& a, const CharSet& b) {
  CharSet all;
  std::merge(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(all));
  CharSet joined;
  for (const auto& [first, last] : all) {
    if (joined.empty() || first > joined.back().second + 1) joined.emplace_back(first, last);
    joined.back().second = std::max(joined.back().second, last);
  }
  return joined;
}

CharSet all_but(const CharSet& set) {
  CharSet rest;
  char32_t next = 0;
  for (const auto& [first, last] : set) {
    if (first > next) rest.emplace_back(next, first - 1);
    next = last + 1;
  }
  if (next <= kLastCodePoint) rest.emplace_back(next, kLastCodePoint);
  return rest;
}

/// The code points whose general category starts with `name`.
CharSet in_category(std::string_view name) {
  const auto category = [](char32_t c) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(c));
  };
  static const CharSet runs = [&] {
    CharSet found{{0, 0}};
    for (char32_t c = 1; c <= kLastCodePoint; ++c) {
      if (category(c) != category(c - 1)) found.emplace_back(c, c);
      found.back().second = c;
    }
    return found;
  }();
  CharSet set;
  for (const auto& run : runs) {
    const std::string_view own = utf8proc_category_string(static_cast<utf8proc_int32_t>(run.first));
    if (own.starts_with(name)) set.push_back(run);
  }
  return united(set, {});
}

CharSet beyond_ascii(const CharSet& set) { return all_but(united(all_but(set), {{0, 0x7F}})); }

}  // namespace

CharClass CharClass::range(char32_t first, char32_t last) {
  const CharSet set{{first, last}};
  return {set, set};
}

CharClass CharClass::shorthand(char letter) {
  // A newer Unicode may give any category to a code point that is unassigned ("Cn") in this one.
  if (letter == 'd') {
    static const CharSet digits = united(in_category("Nd"), in_category("Cn"));
    const CharSet ascii{{'0', '9'}};
    return {ascii, digits};
  }
  if (letter == 'w') {
    const CharSet ascii{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    static const CharSet word = [&] {
      CharSet set{{0x200C, 0x200D}};
      for (const char* name : {"L", "M", "N", "Pc", "Cn"}) set = united(set, in_category(name));
      return united(ascii, beyond_ascii(set));
    }();
    return {ascii, word};
  }
  if (letter == 's') {
    const CharSet ascii{{'\t', '\r'}, {' ', ' '}};
    static const CharSet spaces =
        united(in_category("Z"), {{'\t', '\r'}, {0x1C, 0x1F}, {0x85, 0x85}, {0xFEFF, 0xFEFF}});
    return {ascii, spaces};
  }
  const CharSet in_a_line = all_but({{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}});
  return {in_a_line, all_but({{'\n', '\n'}})};
}

std::optional<CharClass> CharClass::category(std::string_view name) {
  const CharSet set = name.empty() ? CharSet() : in_category(name);
  if (set.empty()) return {};
  return CharClass{set, united(set, in_category("Cn"))};
}

void CharClass::add(const CharClass& other) {
  in_every_dialect = united(in_every_dialect, other.in_every_dialect);
  in_some_dialect = united(in_some_dialect, other.in_some_dialect);
}

CharClass CharClass::negated() const {
  return {all_but(in_some_dialect), all_but(in_every_dialect)};
}

}  // namespace wick::models::schema
