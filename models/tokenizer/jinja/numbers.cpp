#include "models/tokenizer/jinja/numbers.hpp"

#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>

#include "base/text.hpp"

namespace wick::models::jinja {

std::optional<std::int64_t> parse_integer(std::string_view digits, int base) {
  std::string plain = digits.starts_with('-') ? "-" : "";
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.size() > 2 && digits[0] == '0') {
    const char letter = static_cast<char>(digits[1] | 0x20);
    for (const auto& [prefix, radix] : {std::pair{'b', 2}, {'o', 8}, {'x', 16}}) {
      if (letter != prefix || (base != 0 && base != radix)) continue;
      base = radix;
      digits.remove_prefix(2);
    }
  }
  if (digits.starts_with('-')) return std::nullopt;
  plain += digits;
  const char* last = plain.data() + plain.size();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(plain.data(), last, number, base == 0 ? 10 : base);
  if (error != std::errc() || end != last) return std::nullopt;
  return number;
}

std::optional<double> parse_float(std::string_view digits) {
  if (digits.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return std::nullopt;
  std::istringstream stream{std::string(digits)};
  stream.imbue(std::locale::classic());
  double number = 0;
  if (!(stream >> number) || !stream.eof()) return std::nullopt;
  return number;
}

std::string float_repr(double number) {
  if (std::isnan(number)) return "nan";
  // {fmt} changes to an exponent where Python does, but gives a whole number no point.
  std::string digits = text("{}", number);
  if (digits.find_first_of(".en") == std::string::npos) digits += ".0";
  return digits;
}

}  // namespace wick::models::jinja
