#pragma once

#include <string>
#include <string_view>

namespace wick::cli {

/// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view plain);
/// The shortest that reads back the same. JSON has no NaN or infinity, so they are null.
std::string json_number(float value);

}  // namespace wick::cli
