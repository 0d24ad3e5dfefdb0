// Converts messages to and from the JSON of OpenAI's chat API.
#include <wick/json.hpp>
#include <wick/models/chat_template.hpp>

#include "base/text.hpp"
#include "models/hub/json.hpp"
#include "models/tokenizer/chat_prompt.hpp"
#include "models/tokenizer/json_fields.hpp"

namespace wick::models {
namespace {

std::string member_json(std::string_view key, std::string_view value) {
  return text("{}: {}", json_string(key), value);
}

/// `Json::dump` sorts an object's keys, but their order shows in a prompt.
std::string dump_as_written(const Json& value) {
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const Json& item : value.items()) parts.push_back(dump_as_written(item));
    return '[' + comma_separated(parts) + ']';
  }
  if (!value.is_object()) return value.dump();
  value.each_member_as_written([&](std::string_view key, const Json& member) {
    parts.push_back(member_json(key, dump_as_written(member)));
  });
  return '{' + comma_separated(parts) + '}';
}

std::string read_message_content(const Json& content) {
  if (!content.is_array()) return content.string("");
  std::string joined;
  for (std::size_t i = 0; i < content.size(); ++i) {
    const Json part = content.at(i);
    part["type"].allow_only({R"("text")"});
    joined.append(i > 0 ? "\n" : "").append(part["text"].view());
  }
  return joined;
}

ToolCall read_tool_call(const Json& json) {
  json["type"].allow_only({R"("function")"});
  ToolCall call;
  call.id = json["id"].string("");
  call.name = json["function"]["name"].string();
  const Json arguments = json["function"]["arguments"];
  if (arguments.is_string()) {
    if (!arguments.view().empty()) call.arguments = arguments.view();
  } else if (!arguments.is_null()) {
    call.arguments = dump_as_written(arguments);
  }
  return call;
}

ChatMessage read_chat_message(const Json& json) {
  ChatMessage message;
  message.role = json["role"].string();
  message.content = read_message_content(json["content"]);
  message.name = json["name"].string("");
  for (const Json& call : json["tool_calls"].items())
    message.tool_calls.push_back(read_tool_call(call));
  message.tool_call_id = json["tool_call_id"].string("");
  std::vector<std::string> extras;
  json.each_member_as_written([&](std::string_view key, const Json& value) {
    // OpenAI's clients send null for each field that a message lacks.
    if (!is_message_member(key) && !value.is_null())
      extras.push_back(member_json(key, dump_as_written(value)));
  });
  if (!extras.empty()) message.extra_fields = '{' + comma_separated(extras) + '}';
  return message;
}

std::string tool_call_json(const ToolCall& call) {
  const std::string id = call.id.empty() ? "" : member_json("id", json_string(call.id)) + ", ";
  return text(R"({{{}"type": "function", "function": {{"name": {}, "arguments": {}}}}})", id,
              json_string(call.name), json_string(call.arguments));
}

std::string chat_message_json(const ChatMessage& message, std::size_t index) {
  check_message_text(message, index);
  std::vector<std::string> members{member_json("role", json_string(message.role)),
                                   member_json("content", json_string(message.content))};
  if (!message.name.empty()) members.push_back(member_json("name", json_string(message.name)));
  std::vector<std::string> calls;
  for (const ToolCall& call : message.tool_calls) calls.push_back(tool_call_json(call));
  if (!calls.empty())
    members.push_back(member_json("tool_calls", '[' + comma_separated(calls) + ']'));
  if (!message.tool_call_id.empty())
    members.push_back(member_json("tool_call_id", json_string(message.tool_call_id)));
  parse_extra_fields(message, index)
      .each_member_as_written([&](std::string_view key, const Json& value) {
        members.push_back(member_json(key, dump_as_written(value)));
      });
  return '{' + comma_separated(members) + '}';
}

}  // namespace

std::vector<ChatMessage> chat_messages_from_json(std::string_view json) {
  const Json list = Json::parse(json, "the messages");
  if (!list.is_array()) list.refuse("but it must be a list");
  std::vector<ChatMessage> messages;
  for (const Json& message : list.items()) messages.push_back(read_chat_message(message));
  return messages;
}

std::string chat_messages_to_json(std::span<const ChatMessage> messages) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < messages.size(); ++i)
    items.push_back(chat_message_json(messages[i], i));
  return '[' + comma_separated(items) + ']';
}

}  // namespace wick::models
