// Unicode character classes, each defined as Hugging Face's `tokenizers` defines it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wick::models {

bool is_space(char32_t c);
/// As in BERT, every ASCII symbol counts as punctuation.
bool is_punctuation(char32_t c);
/// True for control, format and private-use characters.
bool is_control(char32_t c);
bool is_nonspacing_mark(char32_t c);
bool is_mark(char32_t c);
bool is_number(char32_t c);
/// True for letters, marks, digits, connectors and joiners.
bool is_word_character(char32_t c);
/// True for the CJK ideographs, each of which BERT treats as a word.
bool is_chinese(char32_t c);

void append_lowercase(std::string& text, char32_t c);

/// The offset at which the white space that starts at `at` ends.
std::size_t after_spaces(std::string_view text, std::size_t at);
/// The offset at which the text's trailing white space starts.
std::size_t before_spaces(std::string_view text);

}  // namespace wick::models
