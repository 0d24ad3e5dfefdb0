#include "models/serving/schema/subschema.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace wick::models::schema {

void Counts::narrow(const Counts& other) {
  min = std::max(min, other.min);
  max = std::min(max, other.max);
}

bool Counts::has(std::size_t count) const {
  return std::cmp_greater_equal(count, min) && std::cmp_less_equal(count, max);
}

void Limits::narrow(const Limits& other) {
  types &= other.types;
  minimum = std::max(minimum, other.minimum);
  maximum = std::min(maximum, other.maximum);
  if (multiple_of == 0) multiple_of = other.multiple_of;
  if (other.multiple_of != 0) {
    const std::int64_t factor = other.multiple_of / std::gcd(multiple_of, other.multiple_of);
    if (multiple_of > INT64_MAX / factor)
      fail(ErrorKind::Value,
           "json_schema: the values of multipleOf have no common multiple in int64");
    multiple_of *= factor;
  }
  characters.narrow(other.characters);
  items.narrow(other.items);
  properties.narrow(other.properties);
}

const Subschema* Subschema::of_property(std::string_view name) const {
  const auto found = properties.find(name);
  return found == properties.end() ? additional_properties : found->second;
}

const Subschema* Subschema::of_item(std::size_t index) const {
  return index < prefix_items.size() ? prefix_items[index] : items;
}

Types type_of(const Json& value) {
  if (value.is_null()) return kNull;
  if (value.is_number()) return std::trunc(value.number()) == value.number() ? kInteger : kFraction;
  if (value.is_string()) return kString;
  if (value.is_array()) return kArray;
  return value.is_object() ? kObject : kBoolean;
}

Json string_value(std::string_view string) { return Json::parse(json_string(string), "a string"); }

std::string canonical_text(const Json& value) {
  std::string inner;
  const auto add = [&](const std::string& item) { inner += inner.empty() ? item : ',' + item; };
  if (value.is_array()) {
    for (const Json& item : value.items()) add(canonical_text(item));
    return '[' + inner + ']';
  }
  if (value.is_object()) {
    value.each_member([&](const std::string& name, const Json& member) {
      add(json_string(name) + ':' + canonical_text(member));
    });
    return '{' + inner + '}';
  }
  std::string written = value.dump();
  if (type_of(value) != kInteger || written.find_first_of(".e") == std::string::npos)
    return written;
  // Adding 0 turns -0 into 0.
  return std::abs(value.number()) < 0x1p64 ? text("{:.0f}", value.number() + 0.0) : written;
}

}  // namespace wick::models::schema
