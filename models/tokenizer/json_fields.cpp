#include "models/tokenizer/json_fields.hpp"

#include <wick/json.hpp>

#include "base/text.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

constexpr std::size_t kMostSteps = 256;

void gather_steps(const Json& step, std::string_view key, std::vector<Json>& steps) {
  if (step["type"].view() != "Sequence") {
    steps.push_back(step);
    return;
  }
  const Json list = step[key];
  if (!list.is_array()) list.refuse("but it must be a list");
  for (std::size_t i = 0; i < list.size(); ++i) {
    gather_steps(list.at(i), key, steps);
    if (steps.size() > kMostSteps) list.refuse(text("but the limit is {} steps", kMostSteps));
  }
}

}  // namespace

std::int64_t read_size(const Json& value, std::int64_t most,
                       std::optional<std::int64_t> otherwise) {
  const std::int64_t size = value.integer(otherwise);
  if (size < 0 || size > most) value.refuse(text("but it must be from 0 to {}", most));
  return size;
}

std::string read_character(const Json& value) {
  if (count_characters(value.view()) != 1) value.refuse("but it must be one character");
  return value.string();
}

std::vector<Json> read_steps(const Json& stage, std::string_view key) {
  std::vector<Json> steps;
  if (!stage.is_null()) gather_steps(stage, key, steps);
  return steps;
}

JsonMembers members_of(const Json& object) {
  JsonMembers members;
  object.each_member(
      [&](const std::string& key, const Json& value) { members[key] = value.dump(); });
  return members;
}

std::string object_json(const JsonMembers& members, std::string_view separator) {
  std::string json = "{";
  for (const auto& [key, value] : members)
    json.append(json.size() > 1 ? separator : "").append(json_string(key) + ": ").append(value);
  return json += '}';
}

std::string comma_separated(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list.append(list.empty() ? "" : ", ").append(item);
  return list;
}

}  // namespace wick::models
