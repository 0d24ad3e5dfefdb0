// The rules that a schema compiles to. They describe the texts that may be generated, all of which
// are valid, and from any prefix of which one can be finished.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/serving/schema/number_rule.hpp"
#include "models/serving/schema/string_rule.hpp"

namespace wick::models::schema {

/// How deep values may nest in the output.
inline constexpr std::int32_t kMaxNesting = 48;

/// Indexes `Grammar::choices`.
using ChoiceId = std::int32_t;

/// Fixed texts, such as those of an `enum`. A frame has matched `count` bytes, and `index` is the
/// first text that starts with them.
struct LiteralRule {
  [[nodiscard]] bool advance(Frame& frame, unsigned char byte) const;
  [[nodiscard]] bool may_end(const Frame& frame) const;

  /// They are sorted, and there is at least one.
  std::vector<std::string> texts;
};

/// A frame has the items so far in `count`, and the white space since the last token in `detail`.
struct ArrayRule {
  [[nodiscard]] ChoiceId item(std::int32_t index) const;

  /// The last of these is for all further items too.
  std::vector<ChoiceId> items;
  Counts length;
};

/// The listed properties come in order, and any others after them. A frame is as an array's, with
/// the first property that may still come in `index`. In a key, `index` is the first property that
/// fits it, and `partial` the number of its bytes so far.
struct ObjectRule {
  struct Property {
    /// Its name as a JSON string.
    std::string key;
    ChoiceId value = 0;
    bool is_required = false;
    /// How many of it and those after it are required.
    std::int32_t required_from_here = 0;
  };

  std::vector<Property> properties;
  /// These keys include no listed name, which a parser would take as a new value for it.
  ChoiceId other_key = 0;
  ChoiceId other_value = 0;
  Counts size;
};

struct Rule {
  std::variant<LiteralRule, StringRule, NumberRule, ArrayRule, ObjectRule> kind;
  /// The least nesting of a value that it allows. That is 1 for a scalar, and `kInfinite` if there
  /// is no such value.
  std::int32_t depth = kInfinite;
};

/// The rules of which a value must follow one.
struct Choice {
  std::vector<std::int32_t> rules;
  std::int32_t depth = kInfinite;
};

struct Grammar {
  /// Has no rules.
  static constexpr ChoiceId kNothing = 0;
  static constexpr ChoiceId kRoot = 1;

  /// Refuses a schema that is invalid, that it cannot enforce, or that no value matches.
  static Grammar from_schema(std::string_view json);

  std::vector<Rule> rules;
  std::vector<Choice> choices;
};

}  // namespace wick::models::schema
