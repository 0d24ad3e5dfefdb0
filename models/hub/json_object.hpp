// Writes JSON objects, such as a config with some of its keys changed.
#pragma once

#include <wick/json.hpp>

#include <map>
#include <string>

#include "models/hub/json.hpp"

namespace wick::models {

/// Maps each key to the JSON text of its value.
using JsonObject = std::map<std::string, std::string>;

inline JsonObject json_members(const Json& object) {
  JsonObject members;
  object.each_member(
      [&](const std::string& key, const Json& value) { members[key] = value.dump(); });
  return members;
}

/// With `as_file`, each member has a line.
inline std::string json_text(const JsonObject& object, bool as_file = false) {
  std::string all;
  for (const auto& [key, value] : object) {
    if (!all.empty()) all += ',';
    all.append(as_file ? "\n  " : " ").append(json_string(key)).append(": ").append(value);
  }
  return '{' + all + (as_file ? "\n}\n" : " }");
}

}  // namespace wick::models
