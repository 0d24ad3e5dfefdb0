// Turns values into text, as Python's `str`, `repr` and `json.dumps` do.
#pragma once

#include <optional>

#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

struct JsonStyle {
  bool ensure_ascii = false;
  bool sort_keys = false;
  /// With an indent, each item has a line.
  std::optional<Text> indent;
  Text item_separator;
  Text key_separator;
};

/// The result is a string.
Value to_string(const Value& value);
void append_repr(Text& out, const Value& value);
Text to_json(const Value& value, const JsonStyle& style);

}  // namespace wick::models::jinja
