#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizer/normalizer.hpp"
#include "models/tokenizer/pre_tokenizer.hpp"
#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

struct AddedToken {
  std::string content;
  TokenId id = 0;
  bool special = false;
  /// Whether it is matched in the normalized text, and not in the raw text.
  bool normalized = false;
  /// Whether a match also consumes the white space on its left, or on its right.
  bool lstrip = false;
  bool rstrip = false;
  /// Whether it matches only where it is not part of a longer word.
  bool single_word = false;
};

/// Reads every field of an added token but its id.
AddedToken read_added_token(const Json& token);
/// Reads a special token, which is such an object or a string.
AddedToken read_special_token(const Json& token);
/// Refuses `place` if the content is over the limit.
void check_added_token_size(std::string_view content, const Json& place);

/// Finds added tokens in a text, by leftmost-longest matching.
class TokenFinder {
 public:
  using TokenSink = std::function<void(TokenId, Piece match)>;
  /// Says whether a match may become its token. An empty filter allows all.
  using TokenFilter = std::function<bool(TokenId, Piece match)>;

  TokenFinder() = default;
  /// If two tokens have the same content, the earlier one is found.
  explicit TokenFinder(std::vector<AddedToken> tokens);

  /// Calls `on_token` for each match and `on_text` for the text between them, in order.
  void split(Piece piece, const TokenSink& on_token, const PieceSink& on_text,
             const TokenFilter& allows) const;

 private:
  [[nodiscard]] const AddedToken* longest_at_start(Piece piece, const TokenFilter& allows) const;

  /// Sorted by content.
  std::vector<AddedToken> tokens_;
  std::array<bool, 256> starts_token_{};
};

/// The added tokens, which are matched in a text before the subword model sees it.
class AddedTokens {
 public:
  /// A token that is listed again takes the later flags.
  AddedTokens(const std::vector<AddedToken>& list, const Vocabulary& vocabulary,
              const Normalizer& normalizer = {});

  /// Returns null if there is no such token.
  [[nodiscard]] const AddedToken* find(std::string_view content) const;
  [[nodiscard]] const AddedToken* find(std::int64_t id) const;
  [[nodiscard]] const std::vector<AddedToken>& all() const { return tokens_; }
  /// The number of added tokens that are not in the model's vocabulary.
  [[nodiscard]] std::size_t extra() const { return extra_; }

  [[nodiscard]] const TokenFinder& in_raw_text() const { return raw_; }
  [[nodiscard]] const TokenFinder& in_normalized_text() const { return normalized_; }

 private:
  std::vector<AddedToken> tokens_;
  /// Both maps hold indices into `tokens_`.
  std::map<std::string, std::size_t, std::less<>> by_content_;
  std::map<std::int64_t, std::size_t> by_id_;
  std::size_t extra_ = 0;
  TokenFinder raw_;
  TokenFinder normalized_;
};

}  // namespace wick::models
