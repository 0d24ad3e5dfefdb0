#include "models/tokenizer/chat_prompt.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/jinja/interpreter.hpp"
#include "models/tokenizer/jinja/parser.hpp"

namespace wick::models {
namespace {

/// `continue_final_message` appends this to the last message, and cuts the prompt where it lands.
/// Its space shows whether the template trims the message.
constexpr std::string_view kContinuationMark = "THE_MESSAGE_CONTINUES_HERE ";

/// Templates build tokens from roles, as in '<|' + role + '|>'. Any role but these could be "end".
bool is_usual_role(std::string_view role) {
  constexpr auto kRoles = std::to_array<std::string_view>(
      {"system", "developer", "user", "assistant", "tool", "function", "ipython", "observation"});
  return std::ranges::count(kRoles, role) > 0;
}

jinja::Value caller_string(std::string_view bytes) {
  return jinja::Value::string(bytes, Author::Caller);
}

jinja::Value tool_call_value(const ToolCall& call, std::size_t index) {
  const Json arguments = Json::parse(
      call.arguments,
      text("the arguments of {} in the message at index {}", quoted_name(call.name), index));
  jinja::Dict function;
  function.set("name", caller_string(call.name));
  function.set("arguments", jinja::Value::from_json(arguments, Author::Caller));
  jinja::Dict fields;
  if (!call.id.empty()) fields.set("id", caller_string(call.id));
  fields.set("type", jinja::Value::string("function", Author::Template));
  fields.set("function", jinja::Value::dict(std::move(function)));
  return jinja::Value::dict(std::move(fields));
}

jinja::Value message_value(const ChatMessage& message, std::size_t index, bool is_continued) {
  check_message_text(message, index);
  const Author author = message.role == "assistant" ? Author::Assistant : Author::Caller;
  jinja::Text content(message.content, author);
  if (is_continued) content.append(kContinuationMark, author);
  jinja::Dict fields;
  fields.set("role",
             jinja::Value::string(message.role,
                                  is_usual_role(message.role) ? Author::Template : Author::Caller));
  fields.set("content", jinja::Value::string(std::move(content)));
  if (!message.name.empty()) fields.set("name", caller_string(message.name));
  jinja::Values calls;
  for (const ToolCall& call : message.tool_calls) calls.push_back(tool_call_value(call, index));
  if (!calls.empty()) fields.set("tool_calls", jinja::Value::sequence(std::move(calls)));
  if (!message.tool_call_id.empty())
    fields.set("tool_call_id", caller_string(message.tool_call_id));
  parse_extra_fields(message, index)
      .each_member_as_written([&](std::string_view key, const Json& value) {
        fields.set(caller_string(key), jinja::Value::from_json(value, author));
      });
  return jinja::Value::dict(std::move(fields));
}

jinja::Value tools_value(std::string_view json) {
  if (json.empty()) return jinja::Value::none();
  const Json tools = Json::parse(json, "the tools");
  for (const Json& tool : tools.items()) {
    if (!tool.is_object()) tool.refuse("but it must be an object");
  }
  return jinja::Value::from_json(tools, Author::Caller);
}

jinja::Dict template_variables(const NamedTokens& tokens, std::span<const ChatMessage> messages,
                               const ChatTemplateOptions& options) {
  jinja::Dict variables;
  jinja::Values list;
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const bool is_continued = options.continue_final_message && i + 1 == messages.size();
    list.push_back(message_value(messages[i], i, is_continued));
  }
  variables.set("messages", jinja::Value::sequence(std::move(list)));
  variables.set("tools", tools_value(options.tools));
  variables.set("documents", jinja::Value::none());
  variables.set("add_generation_prompt", jinja::Value::boolean(options.add_generation_prompt));
  for (const auto& [name, token] : tokens)
    variables.set(name, jinja::Value::string(token, Author::Template));
  if (options.variables.empty()) return variables;
  Json::parse(options.variables, "the variables")
      .each_member_as_written([&](std::string_view name, const Json& value) {
        if (name == "messages" || name == "tools" || name == "add_generation_prompt")
          value.refuse("but that is an argument of its own");
        variables.set(name, jinja::Value::from_json(value, Author::Caller));
      });
  return variables;
}

std::size_t chat_input_bytes(std::span<const ChatMessage> messages,
                             const ChatTemplateOptions& options) {
  // About what the keys and punctuation of a message or a call take in JSON.
  constexpr std::size_t kOverhead = 32;
  std::size_t bytes = options.tools.size() + options.variables.size();
  for (const ChatMessage& message : messages) {
    bytes += kOverhead + message.content.size() + message.extra_fields.size();
    for (const ToolCall& call : message.tool_calls) bytes += kOverhead + call.arguments.size();
  }
  return bytes;
}

/// Where a prompt ends if its last message, which has this content, is to be continued.
std::size_t continuation_point(std::string_view prompt, std::string_view content) {
  const std::size_t at = prompt.rfind(kContinuationMark.substr(0, kContinuationMark.size() - 1));
  content = content.substr(0, before_spaces(content));
  content.remove_prefix(after_spaces(content, 0));
  if (at == std::string_view::npos ||
      !prompt.substr(0, before_spaces(prompt.substr(0, at))).ends_with(content)) {
    fail(
        ErrorKind::Value,
        "cannot continue the final message, because the chat template changes it or leaves it out");
  }
  return prompt.substr(at).starts_with(kContinuationMark) ? at
                                                          : before_spaces(prompt.substr(0, at));
}

}  // namespace

bool is_message_member(std::string_view key) {
  return key == "role" || key == "content" || key == "name" || key == "tool_calls" ||
         key == "tool_call_id";
}

void check_message_text(const ChatMessage& message, std::size_t index) {
  const auto check = [&](std::string_view bytes, std::string_view field) {
    const std::size_t valid = valid_utf8_length(bytes);
    if (valid == bytes.size()) return;
    fail(ErrorKind::Value,
         "the {} of the message at index {} is not valid UTF-8: it has 0x{:02X} at offset {}",
         field, index, static_cast<unsigned char>(bytes[valid]), valid);
  };
  check(message.role, "role");
  check(message.content, "content");
  check(message.name, "name");
  check(message.tool_call_id, "tool_call_id");
  for (const ToolCall& call : message.tool_calls) {
    for (const std::string* part : {&call.id, &call.name, &call.arguments})
      check(*part, "tool call");
  }
}

Json parse_extra_fields(const ChatMessage& message, std::size_t index) {
  const std::string_view json = message.extra_fields;
  Json fields = Json::parse(json.empty() ? "null" : json,
                            text("the extra fields of the message at index {}", index));
  fields.each_member_as_written([](std::string_view key, const Json& value) {
    if (is_message_member(key)) value.refuse("but a message has a member for that");
  });
  return fields;
}

AuthoredPrompt render_chat_prompt(std::string_view source, const NamedTokens& tokens,
                                  std::span<const ChatMessage> messages,
                                  const ChatTemplateOptions& options) {
  if (messages.empty()) fail(ErrorKind::Value, "a chat needs at least one message");
  if (options.add_generation_prompt && options.continue_final_message) {
    fail(ErrorKind::Value,
         "add_generation_prompt starts a new message and continue_final_message continues the last "
         "one, so only one of them can be set");
  }
  // Parsing is quick beside the model's work on the prompt, so no tree is kept between calls.
  const jinja::Body program = jinja::Parser::parse(source);
  jinja::Sandbox sandbox(chat_input_bytes(messages, options));
  const jinja::Text prompt =
      jinja::Interpreter::render(program, template_variables(tokens, messages, options));
  const std::size_t size = options.continue_final_message
                               ? continuation_point(prompt.view(), messages.back().content)
                               : prompt.size();
  AuthoredPrompt result;
  result.text = prompt.view().substr(0, size);
  result.authors.assign(prompt.authors().begin(), prompt.authors().begin() + size);
  return result;
}

}  // namespace wick::models
