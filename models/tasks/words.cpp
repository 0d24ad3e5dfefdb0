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
    // A tokenizer with no pre-tokenizer calls the whole text one word, so a space ends a word too.
    const bool continues = same_id && first == i && !words.empty() &&
                           without_leading_space(text, {words.back().span.end, span.start}).start ==
                               words.back().span.end;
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
