// The JSON in files of tensors.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick::files {

constexpr int64_t kMaxJsonBytes = 100'000'000;

/// nlohmann's destructor allocates unless its value is empty, which would end a process that has
/// run out of memory.
struct JsonDeleter {
  void operator()(nlohmann::json* root) const;
};

using JsonDocument = std::unique_ptr<nlohmann::json, JsonDeleter>;

/// Refuses a key that comes twice, and what is past the limits, in a message that starts with
/// `error_prefix`. `keys` gets those of the outermost object, in their order.
JsonDocument parse_json(std::string_view json, const std::string& error_prefix,
                        std::vector<std::string>& keys);

/// Throws unless the text is valid UTF-8.
void check_utf8(std::string_view plain);

}  // namespace wick::files
