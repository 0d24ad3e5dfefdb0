// Reads and writes numbers as Python does, whatever the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick::models::jinja {

/// With a `base` of 0, a prefix such as "0x" chooses it.
std::optional<std::int64_t> parse_integer(std::string_view digits, int base);
std::optional<double> parse_float(std::string_view digits);
/// The shortest digits that read back as the same number.
std::string float_repr(double number);

}  // namespace wick::models::jinja
