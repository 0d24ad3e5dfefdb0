#include "base/os/windows/code_pages.hpp"

#include <array>
#include <charconv>
#include <string>
#include <utility>

namespace wick::os {
namespace {

using NamedPage = std::pair<std::string_view, unsigned>;

constexpr auto kNamedPages = std::to_array<NamedPage>({
    {"utf8", 65001},        {"utf16", kUtf16Little}, {"utf16le", kUtf16Little},
    {"utf16be", kUtf16Big}, {"utf32", kUtf32Little}, {"utf32le", kUtf32Little},
    {"utf32be", kUtf32Big}, {"ascii", 20127},        {"usascii", 20127},
    {"latin1", 28591},      {"latin2", 28592},       {"latin9", 28605},
    {"koi8r", 20866},       {"koi8u", 21866},        {"macintosh", 10000},
    {"tis620", 874},        {"shiftjis", 932},       {"sjis", 932},
    {"windows31j", 932},    {"eucjp", 20932},        {"gbk", 936},
    {"gb2312", 936},        {"gb18030", 54936},      {"euckr", 949},
    {"uhc", 949},           {"big5", 950},
});

/// In these names a number follows, which is added to the one here.
constexpr auto kNumberedPages =
    std::to_array<NamedPage>({{"windows", 0}, {"cp", 0}, {"ibm", 0}, {"iso8859", 28590}});

std::string without_case_or_dashes(std::string_view name) {
  std::string key;
  for (const char letter : name) {
    if (letter == '-' || letter == '_') continue;
    key += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return key;
}

}  // namespace

std::optional<unsigned> code_page_named(std::string_view name) {
  const std::string key = without_case_or_dashes(name);
  for (const auto& [known, page] : kNamedPages) {
    if (key == known) return page;
  }
  const char* const end = key.data() + key.size();
  for (const auto& [prefix, base] : kNumberedPages) {
    if (!key.starts_with(prefix)) continue;
    unsigned short number = 0;
    const bool whole = std::from_chars(key.data() + prefix.size(), end, number).ptr == end;
    // The numbers below 37 stand for the locale's encodings.
    if (whole && number > 0 && base + number >= 37) return base + number;
  }
  return std::nullopt;
}

}  // namespace wick::os
