// Where tokens are in the caller's text.
#pragma once

#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "models/tokenizer/piece.hpp"
#include "models/tokenizer/post_processor.hpp"
#include "models/tokenizer/subword_model.hpp"

namespace wick::models {

struct LocatedToken {
  std::int64_t id;
  TextSpan span;
  std::int64_t word;
  /// The white space at the ends of the token's own spelling, in characters, for `trim_offsets`.
  std::int64_t leading_spaces;
  std::int64_t trailing_spaces;
};

/// Locates a token that stands for `span` of a word that has origins.
LocatedToken locate_token(std::int64_t id, std::string_view spelling, Piece word, WordSpan span,
                          std::int64_t word_index);

/// The tokens of a text or a pair. Placeholders for them go through truncation, the post-processor
/// and padding, so that those steps need to know nothing of offsets.
class LocatedTexts {
 public:
  /// Adds a text, and returns the placeholders for its tokens. They are negative, as no id is.
  TokenIds add(std::string_view text, std::span<const LocatedToken> tokens);
  /// Puts the ids in the place of the placeholders, and fills the lists of `return_offsets`.
  void fill(Encoding& encoding, const PostProcessor& post_processor) const;

 private:
  std::vector<std::string_view> texts_;
  std::vector<LocatedToken> tokens_;
  std::int64_t first_count_ = 0;
};

}  // namespace wick::models
