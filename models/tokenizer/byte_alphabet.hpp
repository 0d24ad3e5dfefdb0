// Byte-level BPE spells each byte as a visible character: a space is "Ġ".
#pragma once

#include <string>
#include <string_view>

namespace wick::models {

void append_spelling(std::string& spelling, std::string_view bytes);

/// A token that is not all in the alphabet, as an added one may be, stands for itself.
void append_spelled_bytes(std::string& bytes, std::string_view token);

}  // namespace wick::models
