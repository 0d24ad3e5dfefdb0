#pragma once

#include <compare>
#include <cstdint>

namespace wick::models::schema {

enum class Phase : std::uint8_t {
  Start,
  Done,
  // Strings.
  Text,
  InCharacter,
  InTakenCharacter,
  AfterBackslash,
  InEscape,
  BeforeLowBackslash,
  BeforeLowU,
  InLowEscape,
  // Numbers.
  AfterMinus,
  Whole,
  AfterPoint,
  Fraction,
  AfterE,
  AfterExponentSign,
  Exponent,
  // Arrays and objects.
  Opened,
  InKey,
  AfterKey,
  BeforeValue,
  AfterValue,
  AfterComma,
};

/// How far one value has been written. Each kind of rule says what it keeps in the numbers, and
/// leaves the unused ones at 0, so that equal frames are equal states.
struct Frame {
  std::int32_t rule = 0;
  Phase phase = Phase::Start;
  std::uint8_t detail = 0;
  std::int32_t index = 0;
  std::int32_t count = 0;
  std::uint64_t partial = 0;

  friend auto operator<=>(const Frame&, const Frame&) = default;
};

}  // namespace wick::models::schema
