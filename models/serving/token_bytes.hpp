// The bytes that one token adds to a text, which need not be whole UTF-8 characters.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <string>

namespace wick::models {

/// A special token gives its own text, and an id with no token gives none.
std::string token_bytes(const Tokenizer& tokenizer, std::int64_t id);

/// `decoded` is a token's text from the tokenizer's decoder. If that has replaced part of a
/// character with U+FFFD, this returns the token's true bytes, and otherwise `decoded`.
std::string with_true_bytes(std::string decoded, const Tokenizer& tokenizer, std::int64_t id);

}  // namespace wick::models
