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

/// Empties a document before deleting it. nlohmann's destructor allocates for any value that is not
/// empty, which would terminate a process that has run out of memory.
struct JsonDeleter {
  void operator()(nlohmann::json* root) const;
};

using JsonDocument = std::unique_ptr<nlohmann::json, JsonDeleter>;

/// Rejects duplicate keys and documents that exceed the limits, with a message that starts with
/// `error_prefix`. `keys` receives the top-level object's keys, in the file's order.
JsonDocument parse_json(std::string_view json, const std::string& error_prefix,
                        std::vector<std::string>& keys);

/// Throws unless the text is valid UTF-8.
void check_utf8(std::string_view plain);

}  // namespace wick::files
