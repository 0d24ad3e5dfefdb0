// Attributes, items and slices. In Jinja, `a.b` tries a method before a key, and `a["b"]` a key
// before a method. Either gives an undefined value if it finds neither.
#pragma once

#include <string_view>

#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

Value get_attribute(const Value& subject, std::string_view name);
Value get_item(const Value& subject, const Value& key);
/// A bound that is left out is none.
Value get_slice(const Value& subject, const Value& start, const Value& stop, const Value& step);

}  // namespace wick::models::jinja
