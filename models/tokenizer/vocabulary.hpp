#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizer/json_fields.hpp"

namespace wick::models {

/// A model's tokens and their ids, which may have gaps. All tokens share one string, so that a
/// large vocabulary loads quickly.
class Vocabulary {
 public:
  /// Reads a JSON object that maps tokens to ids.
  explicit Vocabulary(const Json& vocab);
  /// Reads Unigram's list of [token, score], where a token's place is its id. `find` gives the last
  /// id of one that is repeated.
  static Vocabulary from_scored_list(const Json& vocab, std::size_t most_token_bytes);

  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const;
  [[nodiscard]] std::optional<std::string_view> token(std::int64_t id) const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// The length of the longest token, in bytes.
  [[nodiscard]] std::size_t longest() const { return longest_; }
  /// Visits the tokens in the order of their ids.
  void each_token(const std::function<void(std::string_view, TokenId)>& visit) const;
  /// The JSON object that maps the tokens to their ids.
  [[nodiscard]] std::string to_json() const;

 private:
  struct Entry {
    std::uint32_t offset;
    /// This is `kFree` in a slot that holds no token.
    std::uint32_t size;
    TokenId id;
  };
  static constexpr std::uint32_t kFree = UINT32_MAX;

  explicit Vocabulary(std::size_t size);

  /// Puts a token in `slot`, which is the one where it belongs.
  void add(Entry& slot, std::string_view token, TokenId id);
  [[nodiscard]] std::string_view text_of(const Entry& entry) const;
  /// The slot that has the token, or the free one where it belongs.
  [[nodiscard]] std::size_t slot_of(std::string_view token) const;

  std::string texts_;
  /// The tokens, sorted by id.
  std::vector<Entry> entries_;
  /// A hash table with linear probing, at most half full.
  std::vector<Entry> slots_;
  std::size_t longest_ = 0;
};

}  // namespace wick::models
