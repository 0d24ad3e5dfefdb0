// Parses the part of ECMAScript's regular expressions that finite automata can match.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/serving/schema/budget.hpp"
#include "models/serving/schema/char_class.hpp"

namespace wick::models::schema {

struct RegexNode {
  enum class Kind : std::uint8_t { Sequence, Choice, Repeat, Character, Start, End };
  static constexpr std::int32_t kNoLimit = -1;

  Kind kind = Kind::Sequence;
  std::vector<RegexNode> children = {};
  CharClass characters = {};
  std::int32_t min_repeats = 0;
  std::int32_t max_repeats = kNoLimit;
};

struct ParsedRegex {
  RegexNode body;
  /// The lookaheads that follow a leading ^, as in "^(?=.*a)(?!b)". No others are supported.
  std::vector<RegexNode> required;
  std::vector<RegexNode> forbidden;
};

/// `place` is what errors call the pattern, which must be valid UTF-8.
[[nodiscard]] ParsedRegex parse_regex(std::string_view pattern, std::string_view place,
                                      Budget& budget);

}  // namespace wick::models::schema
