// Pickle's protocols 0 and 1 write some values as Python's literals.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wick::files {

/// Converts Python's raw-unicode-escape codec, which is Latin-1 with \u and \U, to UTF-8.
std::optional<std::string> from_raw_unicode_escape(std::string_view escaped);

/// The bytes of a Python 2 string, as `repr` quotes it.
std::optional<std::string> from_string_literal(std::string_view literal);

/// Converts a decimal integer to little-endian two's complement. One of over 100 digits gives only
/// as many zeros, because the conversion takes quadratic time and no reader uses such a value.
std::optional<std::string> from_decimal(std::string_view digits);

}  // namespace wick::files
