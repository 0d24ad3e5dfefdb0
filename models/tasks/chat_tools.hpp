// The tools of one chat request, and the JSON schema that holds a reply to a call of one.
#pragma once

#include <wick/models/chat.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

class ChatTools {
 public:
  /// Checks `tools`, `tool_choice` and `required_tool`, and keeps the tools that may be called.
  explicit ChatTools(const ChatOptions& options);

  /// It is empty if no tool may be called.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool is_required() const { return is_required_; }

  /// Returns the schema of {"name": NAME, `arguments_key`: ARGUMENTS} for any of the tools. Unless
  /// `alternative` is null, a value of that schema matches too.
  [[nodiscard]] std::string call_schema(std::string_view arguments_key,
                                        const Json* alternative) const;

 private:
  std::vector<std::string> names_;
  /// Each tool's schema, which is null if it takes no arguments.
  std::vector<Json> parameters_;
  bool is_required_;
};

/// Writes JSON with its keys in their original order, which `Json::dump` would sort. A schema that
/// moves into another passes its new `place` there, such as "#/$defs/a", for its references.
[[nodiscard]] std::string json_as_written(const Json& json, std::string_view place = {});

}  // namespace wick::models
