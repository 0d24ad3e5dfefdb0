#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

/// Joins two neighbouring tokens into one. Lower ranks go first.
struct Merge {
  TokenId left = -1;
  TokenId right = -1;
  TokenId joined = -1;
  std::uint32_t rank = 0;
};

class Merges {
 public:
  /// Each is written "a b" or ["a", "b"]. The right token loses its first `prefix` bytes.
  Merges(const Json& merges, const Vocabulary& vocabulary, std::size_t prefix);

  /// Null if the two stay apart.
  [[nodiscard]] const Merge* find(TokenId left, TokenId right) const;

 private:
  [[nodiscard]] std::size_t slot_of(TokenId left, TokenId right) const;

  /// A hash table with linear probing, at most half full.
  std::vector<Merge> slots_;
};

/// Applies merges to words, in O(n log n) time. It keeps its memory for the next word.
class Merger {
 public:
  explicit Merger(const Merges& merges) : merges_(&merges) {}

  /// Merges the tokens of a word in place, and returns how many are left.
  std::size_t merge(std::span<std::int64_t> ids);

 private:
  /// A token in a list that is linked by position.
  struct Symbol {
    TokenId id;
    std::int32_t previous;
    std::int32_t next;
    /// With the next symbol.
    const Merge* merge;
  };

  void queue_merge(std::int32_t position);

  const Merges* merges_;
  std::vector<Symbol> symbols_;
  /// A heap of ranks, each with a position in its low half, so that the leftmost wins a tie.
  std::vector<std::uint64_t> queue_;
};

}  // namespace wick::models
