// Classes of characters, each as `tokenizers` draws it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wick::models {

bool is_space(char32_t c);
/// With all of ASCII's symbols.
bool is_punctuation(char32_t c);
/// Controls, format characters and those for private use.
bool is_control(char32_t c);
bool is_nonspacing_mark(char32_t c);
bool is_mark(char32_t c);
bool is_number(char32_t c);
/// Letters, marks, digits, connectors and joiners.
bool is_word_character(char32_t c);
/// The ideographs that BERT makes a word each.
bool is_chinese(char32_t c);

void append_lowercase(std::string& text, char32_t c);

/// Where the white space that starts at `at` ends.
std::size_t after_spaces(std::string_view text, std::size_t at);
/// Where the white space at the end of the text starts.
std::size_t before_spaces(std::string_view text);

}  // namespace wick::models
