#pragma once

#include <wick/models/tokenizer.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// A trie of tokens' bytes, stored in preorder so that a walk reads memory in order.
class ByteTrie {
 public:
  static constexpr std::size_t kMaxTokenBytes = 255;

  ByteTrie() = default;
  /// `bytes` is indexed by id. Each of the `ids` must have from 1 to `kMaxTokenBytes`.
  ByteTrie(std::span<const std::string> bytes, std::vector<std::int32_t> ids);

  /// Returns the tokens that an automaton can read from `start`. `next(state, byte)` gives the next
  /// state, or 0 to refuse the byte.
  [[nodiscard]] std::vector<std::int32_t> walk(std::int32_t start, const auto& next) const {
    std::vector<std::int32_t> found;
    std::array<std::int32_t, kMaxTokenBytes + 1> states{start};
    for (std::size_t at = 0; at + 1 < nodes_.size();) {
      const Node& node = nodes_[at];
      const std::int32_t state = next(states[node.depth], node.byte);
      if (state == 0) {
        at = node.after_subtree;
        continue;
      }
      states[node.depth + 1] = state;
      ++at;
      for (std::uint32_t i = node.first_id; i < nodes_[at].first_id; ++i) found.push_back(ids_[i]);
    }
    return found;
  }

 private:
  struct Node {
    unsigned char byte;
    /// The number of bytes before it.
    std::uint8_t depth;
    std::uint32_t after_subtree;
    /// The tokens that end here are those in `ids_` from this up to the next node's.
    std::uint32_t first_id;
  };

  /// The last only marks the end of `ids_`.
  std::vector<Node> nodes_;
  std::vector<std::int32_t> ids_;
};

/// A tokenizer's vocabulary, arranged for masking. It is immutable.
class TokenTrie {
 public:
  explicit TokenTrie(const Tokenizer& tokenizer);

  /// What a token adds to a text. A special token, or an id with no token, adds nothing.
  [[nodiscard]] std::string_view bytes_of(std::int64_t id) const;
  /// Whether the token gives the same bytes at the start of a text, but for leading spaces.
  [[nodiscard]] bool may_start_text(std::int64_t id) const;

  [[nodiscard]] const ByteTrie& all() const { return all_; }
  /// Most tokens are plain: whole characters that need no escape in a JSON string.
  [[nodiscard]] const ByteTrie& not_plain() const { return not_plain_; }
  /// The ids of all but the plain tokens of up to this many characters.
  [[nodiscard]] std::span<const std::int32_t> all_but_plain(std::int32_t characters) const;
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  Tokenizer tokenizer_;
  std::vector<std::string> bytes_;
  /// Each plain token's number of characters, and `INT32_MAX` for the others.
  std::vector<std::int32_t> plain_lengths_;
  std::vector<std::int32_t> longest_first_;
  ByteTrie all_;
  ByteTrie not_plain_;
};

}  // namespace wick::models
