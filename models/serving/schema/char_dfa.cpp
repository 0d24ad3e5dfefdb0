#include "models/serving/schema/char_dfa.hpp"

#include <algorithm>
#include <map>

#include "models/serving/schema/char_class.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models::schema {

void CharDfa::State::append(Edge edge) {
  if (!edges.empty() && edges.back().target == edge.target) edges.pop_back();
  edges.push_back(edge);
}

std::span<const CharDfa::Edge> CharDfa::State::edges_from(char32_t c) const {
  return {std::ranges::lower_bound(edges, c, {}, &Edge::last), edges.end()};
}

CharDfa CharDfa::any_text() {
  CharDfa dfa;
  dfa.states.emplace_back().append({kLastCodePoint, 0});
  dfa.states[0].accepts = true;
  return dfa;
}

CharDfa CharDfa::one_of(std::span<const std::string> words, Budget& budget) {
  constexpr std::int32_t kDead = 1;
  CharDfa dfa;
  dfa.states.resize(2);
  std::map<std::pair<std::int32_t, char32_t>, std::int32_t> trie;
  for (const std::string& word : words) {
    budget.spend(32 * word.size());
    std::int32_t state = 0;
    for (std::size_t at = 0; at < word.size();) {
      const auto [edge, is_new] =
          trie.try_emplace({state, next_character(word, at)}, dfa.states.size());
      if (is_new) dfa.states.emplace_back();
      state = edge->second;
    }
    dfa.states[state].accepts = true;
  }
  const auto fill_up_to = [](State& state, char32_t end) {
    const char32_t next = state.edges.empty() ? 0 : state.edges.back().last + 1;
    if (next < end) state.append({end - 1, kDead});
  };
  for (const auto& [from, target] : trie) {
    fill_up_to(dfa.states[from.first], from.second);
    dfa.states[from.first].append({from.second, target});
  }
  for (State& state : dfa.states) fill_up_to(state, kLastCodePoint + 1);
  return dfa;
}

CharDfa CharDfa::complement() const {
  CharDfa dfa = *this;
  for (State& state : dfa.states) state.accepts = !state.accepts;
  return dfa;
}

CharDfa CharDfa::intersection(const CharDfa& other, Budget& budget) const {
  using Pair = std::pair<std::int32_t, std::int32_t>;
  CharDfa product;
  std::vector<Pair> pairs{{0, 0}};
  std::map<Pair, std::int32_t> numbers{{pairs[0], 0}};
  while (product.states.size() < pairs.size()) {
    const State& left = states[pairs[product.states.size()].first];
    const State& right = other.states[pairs[product.states.size()].second];
    budget.spend(32 + 8 * (left.edges.size() + right.edges.size()));
    State& state = product.states.emplace_back();
    state.accepts = left.accepts && right.accepts;
    for (auto a = left.edges.begin(), b = right.edges.begin(); a != left.edges.end();) {
      const auto [number, is_new] = numbers.try_emplace({a->target, b->target}, pairs.size());
      if (is_new) pairs.push_back(number->first);
      const char32_t last = std::min(a->last, b->last);
      state.append({last, number->second});
      if (a->last == last) ++a;
      if (b->last == last) ++b;
    }
  }
  return product;
}

bool CharDfa::accepts(std::string_view text) const {
  std::int32_t state = 0;
  for (std::size_t at = 0; at < text.size();)
    state = states[state].edges_from(next_character(text, at))[0].target;
  return states[state].accepts;
}

}  // namespace wick::models::schema
