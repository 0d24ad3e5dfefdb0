// The numbers by which Windows knows encodings.
#pragma once

#include <optional>
#include <string_view>

namespace wick::os {

// Windows numbers these, but its conversion does not take them.
constexpr unsigned kUtf16Little = 1200;
constexpr unsigned kUtf16Big = 1201;
constexpr unsigned kUtf32Little = 12000;
constexpr unsigned kUtf32Big = 12001;

/// The code page with one of iconv's usual names, whether or not it is installed.
std::optional<unsigned> code_page_named(std::string_view name);

}  // namespace wick::os
