#pragma once

#include <wick/api.hpp>

#include <string>
#include <string_view>

namespace wick {

/// Returns the text as a JSON string, with its quotes. Invalid UTF-8 becomes U+FFFD.
[[nodiscard]] WICK_API std::string json_string(std::string_view plain);

}  // namespace wick
