#include "models/tasks/chat_tools.hpp"

#include <wick/json.hpp>
#include <wick/text.hpp>

#include <set>

#include "base/fail.hpp"

namespace wick::models {
namespace {

/// Whether an object's keys are a schema's keywords, or a user's names for schemas.
enum class SchemaKeys : std::uint8_t { RootKeywords, Keywords, Names };

std::string written_json(const Json& json, std::string_view place, SchemaKeys keys) {
  std::string inner;
  const auto add = [&](const std::string& item) { (inner += inner.empty() ? "" : ", ") += item; };
  if (json.is_array()) {
    for (const Json& item : json.items()) add(written_json(item, place, SchemaKeys::Keywords));
    return '[' + inner + ']';
  }
  if (!json.is_object()) return json.dump();
  json.each_member_as_written([&](std::string_view key, const Json& value) {
    const std::string_view keyword = keys == SchemaKeys::Names || place.empty() ? "" : key;
    // Below the root, an $id would change what the references mean.
    if (keyword == "$id" && keys == SchemaKeys::RootKeywords) return;
    std::string written;
    if (keyword == "$ref" && value.is_string() && value.view().starts_with('#')) {
      written = json_string(text("{}{}", place, value.view().substr(1)));
    } else if (keyword == "properties" || keyword == "$defs" || keyword == "definitions") {
      written = written_json(value, place, SchemaKeys::Names);
    } else {
      const bool is_data = keyword == "const" || keyword == "enum";
      written = written_json(value, is_data ? "" : place, SchemaKeys::Keywords);
    }
    add(text("{}: {}", json_string(key), written));
  });
  return '{' + inner + '}';
}

}  // namespace

std::string json_as_written(const Json& json, std::string_view place) {
  return written_json(json, place, SchemaKeys::RootKeywords);
}

ChatTools::ChatTools(const ChatOptions& options)
    : is_required_(options.tool_choice == ToolChoice::Required || !options.required_tool.empty()) {
  if (options.tool_choice == ToolChoice::None && is_required_)
    fail(ErrorKind::Value, "required_tool is set, but tool_choice is none");
  const Json tools = Json::parse(options.tools.empty() ? "[]" : options.tools, "tools");
  std::set<std::string> seen;
  for (const Json& tool : tools.items()) {
    tool["type"].allow_only({R"("function")"});
    const Json function = tool.contains("function") ? tool["function"] : tool;
    const std::string name = function["name"].string();
    if (name.empty()) function["name"].refuse("but a tool needs a name");
    if (!seen.insert(name).second) function["name"].refuse("which is also another tool's name");
    const Json parameters = function["parameters"];
    if (!parameters.is_null() && !parameters.is_object())
      parameters.refuse("but it must be an object");
    const bool is_chosen = options.required_tool.empty() || options.required_tool == name;
    if (options.tool_choice == ToolChoice::None || !is_chosen) continue;
    names_.push_back(name);
    parameters_.push_back(parameters);
  }
  if (!is_required_ || !names_.empty()) return;
  if (seen.empty()) fail(ErrorKind::Value, "a tool call is required, but there are no tools");
  fail(ErrorKind::Value, "the required tool {} is not among the tools: {}",
       quoted_name(options.required_tool), quoted_names(std::vector(seen.begin(), seen.end())));
}

std::string ChatTools::call_schema(std::string_view arguments_key, const Json* alternative) const {
  std::string choices;
  std::string definitions;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const char* comma = i == 0 ? "" : ", ";
    const std::string place = text("#/$defs/tool_{}", i);
    const std::string arguments = parameters_[i].size() == 0
                                      ? R"({"additionalProperties": false})"
                                      : json_as_written(parameters_[i], place);
    definitions += text(R"({}"tool_{}": {})", comma, i, arguments);
    choices += text(R"({}{{"type": "object", "properties": {{"name": {{"const": {}}}, )"
                    R"("{}": {{"type": "object", "$ref": "{}"}}}}, "required": ["name", "{}"], )"
                    R"("additionalProperties": false}})",
                    comma, json_string(names_[i]), arguments_key, place, arguments_key);
  }
  if (alternative != nullptr) {
    definitions += text(R"(, "answer": {})", json_as_written(*alternative, "#/$defs/answer"));
    choices += R"(, {"$ref": "#/$defs/answer"})";
  }
  return text(R"({{"anyOf": [{}], "$defs": {{{}}}}})", choices, definitions);
}

}  // namespace wick::models
