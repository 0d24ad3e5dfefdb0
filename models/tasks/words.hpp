// Groups a text's tokens into words, and long texts' tokens into overlapping windows.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace wick::models {

struct Word {
  /// Its bytes in the text, without the space that a SentencePiece token starts with.
  TextSpan span;
  std::int64_t first_token = 0;
};

struct WordedText {
  WordedText(const Tokenizer& tokenizer, std::string_view text);

  /// There are no special tokens among them.
  std::vector<std::int64_t> ids;
  std::vector<Word> words;
  /// Each token's index in `words`, or -1 if it is in a word of white space alone.
  std::vector<std::int64_t> word_of_token;
};

/// The first token of each window of `room` tokens. Each window shares `overlap` with the last,
/// which must be less than `room`.
std::vector<std::int64_t> window_starts(std::int64_t tokens, std::int64_t room,
                                        std::int64_t overlap);

}  // namespace wick::models
