#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/serving/schema/frame.hpp"
#include "models/serving/schema/subschema.hpp"

namespace wick::models::schema {

/// The JSON strings whose characters an automaton accepts, and whose lengths are within bounds.
/// They are valid UTF-8, and an escaped surrogate is always half of a pair.
///
/// A frame has the automaton's state in `index`, and the characters so far in `count`. Inside a
/// character or an escape, `partial` has its bits so far, and `detail` the bytes still to come.
class StringRule {
 public:
  /// `Needed` allows escapes only of quotes, backslashes and control characters.
  enum class Escapes : std::uint8_t { Any, Needed };

  StringRule(std::shared_ptr<const CharDfa> dfa, Counts length, Escapes escapes, Budget& budget);

  /// Returns false unless some string starts with the frame's text and then this byte.
  [[nodiscard]] bool advance(Frame& frame, unsigned char byte) const;
  [[nodiscard]] bool is_empty() const { return !can_finish(0, 0); }
  /// If any characters may come next, how many.
  [[nodiscard]] std::optional<std::int32_t> free_characters(const Frame& frame) const;

 private:
  [[nodiscard]] bool can_finish(std::int32_t state, std::int32_t count) const;
  /// Whether some code point from `first` to `last`, other than a surrogate, may come next.
  [[nodiscard]] bool allows(const Frame& frame, char32_t first, char32_t last) const;
  /// The same for the characters whose UTF-16 starts with one of these code units.
  [[nodiscard]] bool allows_units(const Frame& frame, char32_t first, char32_t last) const;
  [[nodiscard]] bool take(Frame& frame, char32_t c) const;
  [[nodiscard]] bool advance_text(Frame& frame, unsigned char byte) const;
  [[nodiscard]] bool narrow_character(Frame& frame) const;
  [[nodiscard]] bool advance_backslash(Frame& frame, unsigned char byte) const;
  [[nodiscard]] bool advance_escape(Frame& frame, unsigned char byte) const;

  std::shared_ptr<const CharDfa> dfa_;
  Counts length_;
  Escapes escapes_;
  /// At [n * states + state], the length of the shortest accepted ending of n characters or more.
  std::vector<std::int32_t> shortest_;
};

}  // namespace wick::models::schema
