#include "models/tokenizer/prefix_trie.hpp"

#include <algorithm>
#include <queue>
#include <span>
#include <utility>

namespace wick::models {

PrefixTrie::PrefixTrie(const Vocabulary& vocabulary) {
  using Token = std::pair<std::string_view, TokenId>;
  std::vector<Token> tokens;
  tokens.reserve(vocabulary.size());
  vocabulary.each_token(
      [&](std::string_view token, TokenId id) { tokens.emplace_back(token, id); });
  std::ranges::sort(tokens);

  // A node that waits for its children has the tokens under it, which share `depth` bytes.
  std::queue<std::pair<std::span<const Token>, std::size_t>> waiting;
  waiting.emplace(tokens, 0);
  labels_.push_back(0);
  for (; !waiting.empty(); waiting.pop()) {
    std::span<const Token> rest = waiting.front().first;
    const std::size_t depth = waiting.front().second;
    Node node{static_cast<std::uint32_t>(labels_.size()), -1};
    for (; !rest.empty() && rest[0].first.size() == depth; rest = rest.subspan(1))
      node.id = rest[0].second;
    nodes_.push_back(node);
    while (!rest.empty()) {
      const char label = rest[0].first[depth];
      const auto end = std::ranges::partition_point(
          rest, [&](const Token& token) { return token.first[depth] == label; });
      labels_.push_back(label);
      waiting.emplace(std::span(rest.begin(), end), depth + 1);
      rest = {end, rest.end()};
    }
  }
  nodes_.push_back({static_cast<std::uint32_t>(labels_.size()), -1});
  nodes_.shrink_to_fit();
}

}  // namespace wick::models
