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
  TokenId id;
  bool special;
  /// Whether it is looked for after the normalizer, and not before.
  bool normalized;
  /// Whether it takes the white space on that side with it.
  bool lstrip;
  bool rstrip;
  /// Whether it counts only where it is not part of a longer word.
  bool single_word;
};

/// Finds added tokens in text: the leftmost first, and there the longest.
class TokenFinder {
 public:
  using TokenSink = std::function<void(TokenId)>;

  TokenFinder() = default;
  /// Of two with the same content, the earlier is found.
  explicit TokenFinder(std::vector<AddedToken> tokens);

  /// Hands on the tokens, and what lies between them, in order.
  void split(Piece piece, const TokenSink& on_token, const PieceSink& on_text) const;

 private:
  [[nodiscard]] const AddedToken* longest_at_start(std::string_view text) const;

  /// Sorted by content.
  std::vector<AddedToken> tokens_;
  std::array<bool, 256> starts_token_{};
};

/// The tokens that are cut out of a text before the model sees it.
class AddedTokens {
 public:
  AddedTokens(const Json& list, const Vocabulary& vocabulary, const Normalizer& normalizer);

  /// Null if there is none.
  [[nodiscard]] const AddedToken* find(std::string_view content) const;
  [[nodiscard]] const AddedToken* find(std::int64_t id) const;
  /// How many are not in the model's vocabulary.
  [[nodiscard]] std::size_t extra() const { return extra_; }

  [[nodiscard]] const TokenFinder& in_raw_text() const { return raw_; }
  [[nodiscard]] const TokenFinder& in_normalized_text() const { return normalized_; }

 private:
  std::vector<AddedToken> tokens_;
  /// Places in `tokens_`.
  std::map<std::string, std::size_t, std::less<>> by_content_;
  std::map<std::int64_t, std::size_t> by_id_;
  std::size_t extra_ = 0;
  TokenFinder raw_;
  TokenFinder normalized_;
};

}  // namespace wick::models
