#include "table/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/utf8.hpp"

namespace wick::tables {
namespace {

/// Stored encoders depend on this list, which has the zero-width space and the byte-order mark too.
bool is_space(int c) {
  return c <= ' ' || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 ||
         c == 0xFEFF;
}

/// `text` must be valid UTF-8, so that only the allocation can fail.
std::string normalized(std::string text, int options) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text;
  std::uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<std::uint8_t*>(text.data()), std::ssize(text),
                                 &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) throw std::bad_alloc();
  return {bytes, bytes + size};
}

/// NFKD is only for the full-width and half-width forms, since it would also make 10² into 102.
std::string in_usual_width(int c) {
  return c >> 8 == 0xFF ? normalized(encode_character(c), UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT)
                        : encode_character(c);
}

/// Makes each run of spaces one space, and gives the other characters to `map`.
std::string mapped(std::string_view text, std::string (*map)(int)) {
  std::string result;
  for (text = trimmed(text); !text.empty();) {
    const int c = take_character(text);
    if (!is_space(c) || !result.ends_with(' ')) result += is_space(c) ? " " : map(c);
  }
  return result;
}

/// `bounds` has the start and the end of each half-open range, in order.
bool is_within(int c, std::initializer_list<int> bounds) {
  return (std::ranges::upper_bound(bounds, c) - bounds.begin()) % 2 == 1;
}

}  // namespace

std::string_view trim_unicode(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_space(take_character(rest));) text = rest;
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (static_cast<unsigned char>(text[last]) & 0xC0U) == 0x80) --last;
    if (std::string_view rest = text.substr(last); !is_space(take_character(rest))) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string canonical(std::string_view text) {
  return normalized(mapped(text, in_usual_width), UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  // Lower case comes first so that İ is i, which case folding alone would give a second dot.
  const auto lower = [](int c) { return in_usual_width(utf8proc_tolower(c)); };
  return normalized(mapped(text, lower), UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::string folded_as_version_1(std::string_view text) {
  // These ranges are part of the stored format, so they never change.
  return mapped(text, [](int c) {
    if (is_within(c, {0xFF01, 0xFF5F})) c -= 0xFEE0;
    const bool cased =
        is_within(c, {0,     0x149, 0x14A,  0x17F,  0x18F,  0x190,  0x1A0,  0x1A5, 0x1AF,
                      0x1B0, 0x1CD, 0x1EF,  0x1F8,  0x21F,  0x386,  0x3CF,  0x400, 0x4C0,
                      0x4C1, 0x557, 0x1C90, 0x1CBB, 0x1E00, 0x1E95, 0x1E9E, 0x1EFF});
    if (cased) c = utf8proc_tolower(c);
    const bool accented =
        is_within(c, {0, 0x1DD, 0x219, 0x21C, 0x390, 0x3CF, 0x439, 0x45F, 0x1EA0, 0x1EFA});
    return normalized(encode_character(c),
                      (cased ? UTF8PROC_CASEFOLD : 0) | (accented ? UTF8PROC_DECOMPOSE : 0));
  });
}

}  // namespace wick::tables
