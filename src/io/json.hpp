// The JSON in files of tensors.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick::files {

constexpr int64_t kLongestJson = 100'000'000;

/// nlohmann's destructor allocates unless its value is empty, which would end a process that has
/// run out of memory.
struct EndJson {
  void operator()(nlohmann::json* root) const;
};

using JsonDocument = std::unique_ptr<nlohmann::json, EndJson>;

/// Refuses a key that comes twice, and what is past the limits, in a message that starts with
/// `complaint`. `keys` gets those of the outermost object, in their order.
JsonDocument parse_json(std::string_view json, const std::string& complaint,
                        std::vector<std::string>& keys);

/// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view plain);

/// The same bytes become U+FFFD.
std::string as_utf8(std::string_view plain);
void check_utf8(std::string_view plain);

}  // namespace wick::files
