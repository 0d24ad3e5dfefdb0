#pragma once

#include <wick/models/chat_template.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wick::models {

/// Separates a streamed reply into its text and its tool calls, which are in one of these styles:
///
///   Hermes and Qwen   <tool_call>{"name": "f", "arguments": {}}</tool_call>
///   Llama 3           {"name": "f", "parameters": {}}, as the whole reply or after <|python_tag|>
///   Mistral           [TOOL_CALLS][{"name": "f", "arguments": {}}] or [TOOL_CALLS]f[ARGS]{}
///
/// What is malformed, is cut short or names no tool stays text, so nothing is lost. The result does
/// not depend on how the reply is cut into pieces.
class ToolCallReader {
 public:
  /// With no names, all is text.
  explicit ToolCallReader(std::vector<std::string> names) : names_(std::move(names)) {}

  /// Whether a special token's text is part of one of the styles.
  [[nodiscard]] static bool is_marker(std::string_view token);

  /// Returns the text that can no longer be part of a call.
  [[nodiscard]] std::string step(std::string_view piece);
  /// Appends the calls, which have no ids, and returns the rest of the text.
  [[nodiscard]] std::string finish(std::vector<ToolCall>& calls);

 private:
  std::vector<std::string> names_;
  std::string held_;
  bool has_given_text_ = false;
  /// From the start of what may be a call, all is held until the end.
  bool is_in_call_ = false;
};

}  // namespace wick::models
