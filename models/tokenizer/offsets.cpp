#include "models/tokenizer/offsets.hpp"

#include <algorithm>

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// Byte-level BPE spells a space as "Ġ".
bool spells_space(char32_t c) { return c == 0x120 || is_space(c); }

/// Takes a character off a span for each space at that end of its token.
TextSpan without_spaces(std::string_view text, TextSpan span, std::int64_t leading,
                        std::int64_t trailing) {
  auto start = static_cast<std::size_t>(span.start);
  auto end = static_cast<std::size_t>(span.end);
  for (; leading > 0 && start < end; --leading) next_character(text, start);
  std::size_t trimmed = end;
  for (; trailing > 0 && trimmed > 0; --trailing) previous_character(text, trimmed);
  // As in `tokenizers`, the end stays if the text has fewer characters than there are to take.
  if (trailing == 0) end = std::max(start, trimmed);
  return {static_cast<std::int64_t>(start), static_cast<std::int64_t>(end)};
}

}  // namespace

LocatedToken locate_token(std::int64_t id, std::string_view spelling, Piece word, WordSpan span,
                          std::int64_t word_index) {
  // The byte fallback of a subword prefix or suffix can reach past the word.
  const std::size_t last = word.text.size() - 1;
  const TextSpan in_text{word.origins[std::min(span.begin, last)].start,
                         word.origins[std::min(span.end - 1, last)].end};
  LocatedToken token{id, in_text, word_index, 0, 0};
  for (std::size_t at = 0; at < spelling.size() && spells_space(next_character(spelling, at));)
    ++token.leading_spaces;
  for (std::size_t at = spelling.size(); at > 0 && spells_space(previous_character(spelling, at));)
    ++token.trailing_spaces;
  return token;
}

TokenIds LocatedTexts::add(std::string_view text, std::span<const LocatedToken> tokens) {
  if (texts_.empty()) first_count_ = std::ssize(tokens);
  texts_.push_back(text);
  TokenIds placeholders;
  placeholders.reserve(tokens.size());
  for (const LocatedToken& token : tokens) {
    placeholders.push_back(-1 - std::ssize(tokens_));
    tokens_.push_back(token);
  }
  return placeholders;
}

void LocatedTexts::fill(Encoding& encoding, const PostProcessor& post_processor) const {
  const std::size_t length = encoding.input_ids.size();
  encoding.offsets.resize(length);
  encoding.word_ids.assign(length, -1);
  encoding.sequence_ids.assign(length, -1);
  CancellationPoll poll;
  for (std::size_t i = 0; i < length; ++i, poll()) {
    if (encoding.input_ids[i] >= 0) continue;
    const std::int64_t index = -1 - encoding.input_ids[i];
    const LocatedToken& token = tokens_[index];
    const std::int64_t sequence = index < first_count_ ? 0 : 1;
    const bool opens_sequence = i == 0 || encoding.sequence_ids[i - 1] != sequence;
    TextSpan span = token.span;
    for (const PostProcessor::Trim& trim : post_processor.trims()) {
      const bool is_prefix =
          trim.has_prefix_space && token.leading_spaces == 1 && (opens_sequence || span.start == 0);
      span = without_spaces(texts_[sequence], span, is_prefix ? 0 : token.leading_spaces,
                            token.trailing_spaces);
    }
    encoding.input_ids[i] = token.id;
    encoding.offsets[i] = span;
    encoding.word_ids[i] = token.word;
    encoding.sequence_ids[i] = sequence;
  }
}

}  // namespace wick::models
