#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "models/hub/json.hpp"

namespace wick::models {

/// What the name of an index adds to that of the unsharded file.
constexpr std::string_view kIndexSuffix = ".index.json";

/// The names of the tensors in each file that an index lists. It refuses a file in another folder.
std::map<std::string, std::set<std::string>> tensors_by_shard(const Json& index);

}  // namespace wick::models
