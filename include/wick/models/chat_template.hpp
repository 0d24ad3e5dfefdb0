// The messages of a chat, and the options of the template that turns them into a prompt.
#pragma once

#include <wick/version.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// An assistant's request to run a function.
struct ToolCall {
  /// The `tool_call_id` of the message that answers it. It may be empty.
  std::string id = {};
  std::string name = {};
  /// JSON text, usually of an object. The template is given the parsed value.
  std::string arguments = "{}";

  friend bool operator==(const ToolCall&, const ToolCall&) = default;
};

/// One turn of a chat. The template always sees `role` and `content`, and sees the other members
/// unless they are empty.
struct ChatMessage {
  /// Usually "system", "user", "assistant" or "tool".
  std::string role = {};
  std::string content = {};
  /// Who speaks, or which function gave a tool's result.
  std::string name = {};
  std::vector<ToolCall> tool_calls = {};
  /// The call that a tool's result answers.
  std::string tool_call_id = {};
  /// A JSON object of any other fields that the template reads, such as "reasoning_content".
  std::string extra_fields = {};

  friend bool operator==(const ChatMessage&, const ChatMessage&) = default;
};

struct ChatTemplateOptions {
  /// A JSON list of the functions that the model may call, in the shape of OpenAI's `tools`.
  std::string tools = {};
  /// Ends the prompt with the start of an assistant's turn.
  bool add_generation_prompt = false;
  /// Ends the prompt inside the last message, so that the model continues it.
  bool continue_final_message = false;
  /// A JSON object of more variables for the template, such as {"enable_thinking": false}.
  std::string variables = {};
  /// A Jinja template to use instead of the model's, or the name of one of the model's. Its text
  /// can write control tokens, so it must not come from a user.
  std::optional<std::string> chat_template = {};
};

/// Parses a JSON list of messages in the shape of OpenAI's chat API. A null content is empty, a
/// content's text parts are joined with line breaks, and other kinds of part are an error. A
/// call's arguments are an object, or a string that holds JSON.
[[nodiscard]] WICK_API std::vector<ChatMessage> chat_messages_from_json(std::string_view json);

/// The inverse of `chat_messages_from_json`. A call's arguments are written as a string.
[[nodiscard]] WICK_API std::string chat_messages_to_json(std::span<const ChatMessage> messages);

}  // namespace wick::models
