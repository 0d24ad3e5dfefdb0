// Decodes and encodes single characters. <wick/text.hpp> has the functions for whole texts.
#pragma once

#include <string>
#include <string_view>

namespace wick {

/// Removes the first character from a text that is not empty, and returns its code point. An
/// invalid byte is removed alone, and gives U+FFFD.
int take_character(std::string_view& text);

std::string encode_character(int code_point);

}  // namespace wick
