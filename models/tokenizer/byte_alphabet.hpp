// Byte-level BPE spells each byte as a visible character: a space is "Ġ".
#pragma once

#include <string>
#include <string_view>

namespace wick::models {

void append_spelling(std::string& spelling, std::string_view bytes);

/// Appends the bytes that `token` spells. A token with a character outside the alphabet, as an
/// added token may have, is appended as it is.
void append_spelled_bytes(std::string& bytes, std::string_view token);

}  // namespace wick::models
