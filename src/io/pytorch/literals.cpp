#include "io/pytorch/literals.hpp"

#include <charconv>
#include <cstdint>

#include "base/utf8.hpp"

namespace wick::files {
namespace {

/// Removes `count` hexadecimal digits from the start of `rest`.
std::optional<std::uint32_t> take_hexadecimal(std::string_view& rest, std::size_t count) {
  std::uint32_t code = 0;
  if (rest.size() < count) return std::nullopt;
  const std::string_view digits = rest.substr(0, count);
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
  if (result.ptr != digits.data() + digits.size()) return std::nullopt;
  rest.remove_prefix(count);
  return code;
}

char take_letter(std::string_view& rest) {
  const char letter = rest.front();
  rest.remove_prefix(1);
  return letter;
}

}  // namespace

std::optional<std::string> from_raw_unicode_escape(std::string_view escaped) {
  std::string letters;
  while (!escaped.empty()) {
    std::optional<std::uint32_t> code = static_cast<unsigned char>(take_letter(escaped));
    if (code == '\\' && (escaped.starts_with('u') || escaped.starts_with('U'))) {
      const std::size_t digits = take_letter(escaped) == 'u' ? 4 : 8;
      code = take_hexadecimal(escaped, digits);
    }
    if (!code || *code > 0x10ffff) return std::nullopt;
    letters += encode_character(static_cast<int>(*code));
  }
  return letters;
}

std::optional<std::string> from_string_literal(std::string_view literal) {
  constexpr std::string_view kEscapes = "nrt\\'\"";
  constexpr std::string_view kEscaped = "\n\r\t\\'\"";
  if (literal.size() < 2 || literal.find_first_of("'\"") != 0 || literal.back() != literal.front())
    return std::nullopt;
  std::string bytes;
  for (std::string_view rest = literal.substr(1, literal.size() - 2); !rest.empty();) {
    bytes += take_letter(rest);
    if (bytes.back() != '\\') continue;
    const char escape = rest.empty() ? '\0' : take_letter(rest);
    if (const std::size_t known = kEscapes.find(escape); known != std::string_view::npos) {
      bytes.back() = kEscaped[known];
      continue;
    }
    const std::optional<std::uint32_t> code = take_hexadecimal(rest, 2);
    if (escape != 'x' || !code) return std::nullopt;
    bytes.back() = static_cast<char>(*code);
  }
  return bytes;
}

std::optional<std::string> from_decimal(std::string_view digits) {
  constexpr std::size_t kMaxDigits = 100;
  const bool negative = digits.starts_with('-');
  if (negative) digits.remove_prefix(1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  if (digits.size() > kMaxDigits) return std::string(digits.size(), '\0');
  // A byte holds more than two digits, which leaves room for the sign.
  std::string bytes(digits.size() / 2 + 1, '\0');
  for (const char digit : digits) {
    int carry = negative ? '0' - digit : digit - '0';
    for (char& byte : bytes) {
      carry += 10 * static_cast<unsigned char>(byte);
      byte = static_cast<char>(carry);
      carry >>= 8;
    }
  }
  const auto repeats_the_sign = [&] {
    return bytes.back() == (static_cast<signed char>(bytes[bytes.size() - 2]) < 0 ? '\xff' : '\0');
  };
  while (bytes.size() > 1 && repeats_the_sign()) bytes.pop_back();
  return bytes;
}

}  // namespace wick::files
