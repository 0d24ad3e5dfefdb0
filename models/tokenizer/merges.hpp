#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/tokenizer/subword_model.hpp"

namespace wick::models {

/// A BPE merge rule, which joins two adjacent tokens into one. Lower ranks apply first.
struct Merge {
  TokenId left = -1;
  TokenId right = -1;
  TokenId joined = -1;
  std::uint32_t rank = 0;
};

class Merges {
 public:
  /// Reads merges that are written "a b" or ["a", "b"]. When two tokens are joined, the right one
  /// loses its first `prefix` bytes, the continuing-subword prefix.
  Merges(const Json& merges, const Vocabulary& vocabulary, std::size_t prefix);

  /// Returns null if no rule merges the two.
  [[nodiscard]] const Merge* find(TokenId left, TokenId right) const;
  [[nodiscard]] std::vector<Merge> by_rank() const;

 private:
  [[nodiscard]] std::size_t slot_of(TokenId left, TokenId right) const;

  /// A hash table with linear probing, at most half full.
  std::vector<Merge> slots_;
};

/// Applies BPE merges to a word in O(n log n) time, with a priority queue over a linked list of
/// symbols. It reuses its memory for the next word.
class Merger {
 public:
  explicit Merger(const Merges& merges) : merges_(&merges) {}

  /// Merges the tokens of a word in place, and returns how many are left.
  std::size_t merge(std::span<std::int64_t> ids);
  /// Merges the spans of the last word's tokens in the same way.
  void merge_spans(WordSpans& spans) const;

 private:
  /// A token in a doubly linked list, whose links are positions in `symbols_`.
  struct Symbol {
    TokenId id;
    std::int32_t previous;
    std::int32_t next;
    /// The rule that merges this symbol with the next, or null.
    const Merge* merge;
  };

  void queue_merge(std::int32_t position);

  const Merges* merges_;
  std::vector<Symbol> symbols_;
  /// A min-heap of pending merges. Each has its rank in the high 32 bits and its position in the
  /// low ones, so that the leftmost wins a tie.
  std::vector<std::uint64_t> queue_;
};

}  // namespace wick::models
