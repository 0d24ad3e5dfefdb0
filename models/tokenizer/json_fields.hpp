// Readers and writers for the kinds of field that recur in a tokenizer.json.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

using TokenId = std::int32_t;

/// Reads an integer from 0 to `most`.
std::int64_t read_size(const Json& value, std::int64_t most,
                       std::optional<std::int64_t> otherwise = {});
inline TokenId read_id(const Json& value, std::optional<std::int64_t> otherwise = {}) {
  return static_cast<TokenId>(read_size(value, INT32_MAX, otherwise));
}

/// Reads a string of exactly one character.
std::string read_character(const Json& value);

/// Returns the choice that a string names. Null stands for `otherwise`, and is an error without it.
template <class T>
T read_choice(const Json& value, std::initializer_list<std::pair<std::string_view, T>> choices,
              std::optional<std::string_view> otherwise = {}) {
  const std::string given = value.string(otherwise);
  std::string known;
  for (const auto& [name, choice] : choices) {
    if (name == given) return choice;
    known.append(known.empty() ? "" : ", ").append(name);
  }
  value.refuse("which Wick does not support: it has only " + known);
}

/// Lists the steps of a pipeline stage in order. Null has none, and a Sequence is flattened from
/// its list under `key`.
std::vector<Json> read_steps(const Json& stage, std::string_view key);

/// The members of a JSON object, each as JSON text.
using JsonMembers = std::map<std::string, std::string>;

JsonMembers members_of(const Json& object);
std::string object_json(const JsonMembers& members, std::string_view separator = ", ");
std::string comma_separated(const std::vector<std::string>& items);

}  // namespace wick::models
