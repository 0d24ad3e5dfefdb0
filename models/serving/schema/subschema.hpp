// A JSON schema, read into a graph of subschemas. It follows draft 2020-12.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"
#include "models/serving/schema/char_dfa.hpp"

namespace wick::models::schema {

/// A set of types has a bit for each. A number is an integer or a fraction.
using Types = unsigned;
inline constexpr Types kNull = 1;
inline constexpr Types kBoolean = 2;
inline constexpr Types kInteger = 4;
inline constexpr Types kFraction = 8;
inline constexpr Types kString = 16;
inline constexpr Types kArray = 32;
inline constexpr Types kObject = 64;
inline constexpr Types kAnyType = 127;

/// Stands for no limit on a count, and for a length or a depth that cannot be reached.
inline constexpr std::int32_t kInfinite = 1 << 29;

/// Inclusive bounds on a count of characters, items or properties.
struct Counts {
  void narrow(const Counts& other);
  [[nodiscard]] bool has(std::size_t count) const;

  std::int32_t min = 0;
  std::int32_t max = kInfinite;
};

/// The bounds and the lengths that a value must keep to, if it is of the type that they are for.
struct Limits {
  void narrow(const Limits& other);

  Types types = kAnyType;
  /// An exclusive bound is kept as the next double inside it.
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  /// This is 0 if there is none.
  std::int64_t multiple_of = 0;
  Counts characters;
  Counts items;
  Counts properties;
};

/// A null pointer to a subschema means that its keyword is absent.
struct Subschema {
  /// The subschema that a property's value must match, if any.
  [[nodiscard]] const Subschema* of_property(std::string_view name) const;
  [[nodiscard]] const Subschema* of_item(std::size_t index) const;

  /// Its JSON pointer, as "#/properties/a".
  std::string place;
  Limits limits;
  /// What `enum` and `const` allow, by `canonical_text`.
  std::optional<std::map<std::string, Json>> values;
  std::shared_ptr<const CharDfa> pattern;
  std::shared_ptr<const CharDfa> format;

  std::vector<const Subschema*> prefix_items;
  const Subschema* items = nullptr;

  bool lists_properties = false;
  std::vector<std::string> property_order;
  std::map<std::string, const Subschema*, std::less<>> properties;
  std::vector<std::string> required;
  const Subschema* additional_properties = nullptr;
  const Subschema* property_names = nullptr;
  /// OpenAPI's name for the property that tells the branches of `one_of` apart. It is always
  /// written, since pydantic does not require one that has a default.
  std::optional<std::string> discriminator;

  /// This includes the target of `$ref`.
  std::vector<const Subschema*> all_of;
  std::vector<const Subschema*> any_of;
  std::vector<const Subschema*> one_of;
};

[[nodiscard]] Types type_of(const Json& value);
[[nodiscard]] Json string_value(std::string_view string);
/// JSON text that is the same for values that a schema counts as equal, such as 1 and 1.0.
[[nodiscard]] std::string canonical_text(const Json& value);

}  // namespace wick::models::schema
