#include "base/os/text_decoder.hpp"

#include <windows.h>

#include <algorithm>
#include <cstdint>

#include "base/fail.hpp"
#include "base/os/windows/code_pages.hpp"
#include "base/os/windows/wide_text.hpp"

namespace wick::os {
namespace {

constexpr std::size_t kLongestCharacter = 4;

bool is_utf16(unsigned page) { return page == kUtf16Little || page == kUtf16Big; }
bool is_utf32(unsigned page) { return page == kUtf32Little || page == kUtf32Big; }

std::uint32_t code_unit(std::string_view bytes, bool big_endian) {
  std::uint32_t unit = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    unit = unit << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return unit;
}

std::optional<std::wstring> from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0) return std::nullopt;
  std::wstring wide;
  bool in_pair = false;
  for (; !bytes.empty(); bytes.remove_prefix(2)) {
    wide += static_cast<wchar_t>(code_unit(bytes.substr(0, 2), big_endian));
    if (in_pair != IS_LOW_SURROGATE(wide.back())) return std::nullopt;
    in_pair = IS_HIGH_SURROGATE(wide.back());
  }
  return in_pair ? std::nullopt : std::optional(wide);
}

std::optional<std::wstring> from_utf32(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 4 != 0) return std::nullopt;
  std::wstring wide;
  for (; !bytes.empty(); bytes.remove_prefix(4)) {
    const std::uint32_t code = code_unit(bytes.substr(0, 4), big_endian);
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return std::nullopt;
    if (code > 0xFFFF) wide += static_cast<wchar_t>(0xD800 + ((code - 0x10000) >> 10U));
    wide += static_cast<wchar_t>(code > 0xFFFF ? 0xDC00 + (code & 0x3FFU) : code);
  }
  return wide;
}

std::optional<std::wstring> from_code_page(std::string_view bytes, unsigned page) {
  // Windows would drop the high bit.
  constexpr unsigned kAscii = 20127;
  if (page == kAscii && std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 0x7F; }))
    return std::nullopt;
  const auto size = static_cast<int>(bytes.size());
  std::wstring wide(size, L'\0');
  wide.resize(
      MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.data(), size, wide.data(), size));
  // Windows turns the bytes that its own code pages leave undefined into C1 controls.
  const bool has_gaps = page == 874 || (page >= 1250 && page <= 1258);
  const auto is_control = [](wchar_t unit) { return unit >= 0x80 && unit <= 0x9F; };
  if (wide.empty() || (has_gaps && std::ranges::any_of(wide, is_control))) return std::nullopt;
  return wide;
}

/// Appends the bytes to `text` if they are whole, valid characters, and says whether they are.
bool append_decoded(std::string_view bytes, unsigned page, std::string& text) {
  const std::optional<std::wstring> wide = is_utf16(page)   ? from_utf16(bytes, page == kUtf16Big)
                                           : is_utf32(page) ? from_utf32(bytes, page == kUtf32Big)
                                                            : from_code_page(bytes, page);
  if (wide) text += to_utf8(*wide);
  return wide.has_value();
}

/// Encodings with shift states fail this, because Windows cannot check their bytes.
bool can_decode(unsigned page) {
  return is_utf16(page) || is_utf32(page) || from_code_page("a", page);
}

}  // namespace

TextDecoder::TextDecoder(const std::string& encoding) {
  const std::optional<unsigned> page = code_page_named(encoding);
  if (!page || !can_decode(*page)) {
    fail(ErrorKind::Value,
         R"(this system cannot decode "{}": the option encoding takes a name such as )"
         "windows-1252, iso-8859-2, gbk or shift_jis, or cp and the number of a code page",
         encoding);
  }
  converter_ = new unsigned(*page);
}

TextDecoder::~TextDecoder() { delete static_cast<unsigned*>(converter_); }

std::size_t TextDecoder::decode(std::string_view bytes, bool /*last*/, std::string& text) {
  const unsigned page = *static_cast<unsigned*>(converter_);
  // Usually all is valid, except that the last character may be incomplete.
  for (std::size_t left = 0; left < std::min(kLongestCharacter, bytes.size()); ++left) {
    if (append_decoded(bytes.substr(0, bytes.size() - left), page, text))
      return bytes.size() - left;
  }
  // Windows does not say where the fault is, so it is found one character at a time.
  std::size_t used = 0;
  for (std::size_t length = 1; length <= std::min(kLongestCharacter, bytes.size() - used);) {
    if (append_decoded(bytes.substr(used, length), page, text)) {
      used += length;
      length = 1;
    } else {
      ++length;
    }
  }
  return used;
}

}  // namespace wick::os
