// Python's algorithms on strings. Each byte of a result keeps its author.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "models/tokenizer/jinja/value.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models::jinja {

inline constexpr std::size_t kNowhere = std::string_view::npos;

enum class Ends : std::uint8_t { Left, Right, Both };
/// `Title` is `str.title`, and `Headline` is Jinja's filter, whose words end at fewer characters.
enum class LetterCase : std::uint8_t { Lower, Upper, Capitalized, Title, Headline };

bool is_python_space(char32_t c);
bool is_letter(char32_t c);
bool is_decimal_digit(char32_t c);
bool is_lowercase(char32_t c);
bool is_uppercase(char32_t c);
/// Whether `repr` writes the character as it is.
bool is_printable(char32_t c);

std::int64_t character_count(std::string_view bytes);
/// Where a character starts. An index past the end gives the size.
std::size_t character_offset(std::string_view bytes, std::int64_t index);

/// These two return an offset, or `kNowhere`. They pay for their time, which can be quadratic.
std::size_t find_first(std::string_view whole, std::string_view part, std::size_t from = 0);
std::size_t find_last(std::string_view whole, std::string_view part);

/// Without `characters`, it strips white space.
Text strip(const Text& whole, Ends ends, const Value* characters = nullptr);
/// Without a `separator`, it splits at runs of white space. A negative `most` is no limit.
Values split(const Text& whole, const Value* separator, std::int64_t most, bool from_right);
Values split_lines(const Text& whole, bool keep_ends);
Text replace(const Text& whole, std::string_view old, const Text& with, std::int64_t most);
Text join(const Values& strings, const Text& separator);
Text repeat(const Text& whole, std::int64_t times);
Text change_case(const Text& whole, LetterCase letter_case);
/// Markup is returned as it is.
Value escape_html(const Value& string);

}  // namespace wick::models::jinja
