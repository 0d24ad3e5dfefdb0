// The JSON in files of tensors.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick::files {

constexpr int64_t kLongestJson = 100'000'000;

/// Refuses a key that comes twice, and what is past the limits, in a message that starts with
/// `complaint`. `keys` gets those of the outermost object, in their order.
nlohmann::json parse_json(std::string_view json, const std::string& complaint,
                          std::vector<std::string>& keys);

/// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view plain);

/// The same bytes become U+FFFD.
std::string as_utf8(std::string_view plain);
void check_utf8(std::string_view plain);

}  // namespace wick::files
