#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

/// A trie of a vocabulary's bytes, for common prefix search. Its nodes are numbered breadth first,
/// so each one's children are adjacent, and a node takes 9 bytes.
class PrefixTrie {
 public:
  /// A token that the vocabulary repeats has its last id.
  explicit PrefixTrie(const Vocabulary& vocabulary);

  /// Calls `visit(size, id)` for each token that `text` starts with, the shortest first.
  void each_prefix(std::string_view text, const auto& visit) const {
    std::size_t node = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const std::uint32_t first = nodes_[node].first_child;
      const std::size_t child =
          std::string_view(labels_.data() + first, nodes_[node + 1].first_child - first)
              .find(text[i]);
      if (child == std::string_view::npos) return;
      node = first + child;
      if (nodes_[node].id >= 0) visit(i + 1, nodes_[node].id);
    }
  }

 private:
  struct Node {
    std::uint32_t first_child;
    /// This is -1 if no token ends here.
    TokenId id;
  };

  /// One more node at the end bounds the children of the last.
  std::vector<Node> nodes_;
  /// The byte that leads to each node.
  std::vector<char> labels_;
};

}  // namespace wick::models
