#include "models/tasks/words.hpp"

#include <algorithm>

#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using std::int64_t;

TextSpan without_leading_space(std::string_view text, TextSpan span) {
  for (std::size_t at = span.start; span.start < span.end && is_space(next_character(text, at));)
    span.start = static_cast<int64_t>(at);
  return span;
}

/// Whether a character is of a script with no spaces between its words, or is its punctuation.
bool is_unspaced(char32_t c) {
  // Thai, Lao, Tibetan and Myanmar; Khmer; CJK punctuation and kana; and the full-width forms.
  return is_chinese(c) || (c >= 0xE00 && c < 0x10A0) || (c >= 0x1780 && c < 0x1800) ||
         (c >= 0x3000 && c < 0x3100) || (c >= 0xFF00 && c < 0xFFF0);
}

/// Whether a word ends between two tokens that the pre-tokenizer left together. One that splits
/// only at spaces would make a whole Chinese text one word, and with none, any text would be.
bool parts_words(std::string_view text, TextSpan word, TextSpan token) {
  if (token.start < word.end) return false;
  if (without_leading_space(text, {word.end, token.start}).start > word.end) return true;
  std::size_t before = word.end - 1;
  while (before > 0 && (text[before] & 0xC0) == 0x80) --before;
  std::size_t after = token.start;
  return is_unspaced(next_character(text, before)) || is_unspaced(next_character(text, after));
}

}  // namespace

WordedText::WordedText(const Tokenizer& tokenizer, std::string_view text) {
  Encoding encoding = tokenizer.encode(text, {.add_special_tokens = false, .return_offsets = true});
  ids = std::move(encoding.input_ids);
  word_of_token.assign(ids.size(), -1);
  // A token of white space alone starts the word that follows it, as SentencePiece's "▁" does.
  int64_t first = 0;
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    const TextSpan span = without_leading_space(text, encoding.offsets[i]);
    const bool same_id = i > 0 && encoding.word_ids[i] == encoding.word_ids[i - 1];
    if (!same_id) first = i;
    if (span.start == span.end) continue;
    // WordPiece says by itself which tokens go on with a word.
    const bool continues = same_id && first == i && !words.empty() &&
                           (!parts_words(text, words.back().span, span) ||
                            tokenizer.id_to_token(ids[i]).value_or("").starts_with("##"));
    if (!continues) words.push_back({span, first});
    words.back().span.end = std::max(words.back().span.end, span.end);
    std::fill(word_of_token.begin() + first, word_of_token.begin() + i + 1, std::ssize(words) - 1);
    first = i + 1;
  }
}

std::vector<int64_t> window_starts(int64_t tokens, int64_t room, int64_t overlap) {
  std::vector<int64_t> starts{0};
  while (starts.back() + room < tokens) starts.push_back(starts.back() + room - overlap);
  return starts;
}

}  // namespace wick::models
