// Numbers as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick::tables {

/// With a point or a comma as `decimal`. The other one, a space or an apostrophe may group the
/// thousands. It takes currency signs, per cent, and accountants' negatives, but no infinity.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// With either decimal mark.
inline bool is_number(std::string_view cell) {
  return parse_number(cell, '.') || parse_number(cell, ',');
}

/// The per cent or currency sign that a number has, if any.
std::string_view sign_of_unit(std::string_view number);

/// Whether it is empty, or one of the marks that programs write for a missing value.
bool is_missing_text(std::string_view cell);
/// Like `is_missing_text`, plus markers such as "-" and "None" that could be labels in a text
/// column.
bool is_missing_number(std::string_view cell);

/// The rules by which two cells are the same label. `Version1` is for stored encoders of that
/// version.
enum class Matching : std::uint8_t { Exact, Folded, Version1 };
/// Returns a key that is equal for all spellings of one label.
std::string label_key(std::string_view cell, Matching matching);

}  // namespace wick::tables
