// Thompson's construction of an NFA, and the subset construction of a DFA from it.
#include "models/serving/schema/regex.hpp"

#include <algorithm>
#include <map>

#include "models/serving/schema/regex_parser.hpp"

namespace wick::models::schema {
namespace {

/// Accepts the texts that start with a match, whatever follows it.
class Nfa {
 public:
  /// With `is_generous` it takes what any dialect would match, and otherwise what all would.
  Nfa(const RegexNode& regex, bool is_generous, Budget& budget)
      : is_generous_(is_generous), budget_(budget) {
    add({Kind::Character, {kMatched}, &anything_});
    start_ = build(regex, kMatched);
  }

  /// Lets the match start anywhere.
  void unanchor() {
    start_ = add({Kind::Choice, {start_}});
    const std::int32_t skip = add({Kind::Character, {start_}, &anything_});
    nodes_[start_].next.push_back(skip);
  }

  CharDfa determinize() {
    CharDfa dfa;
    std::vector<Subset> subsets{closure({start_}, true, false)};
    // The first state stays out of this map, since only there does ^ match.
    std::map<Subset, std::int32_t> numbers;
    while (dfa.states.size() < subsets.size()) {
      const Subset subset = subsets[dfa.states.size()];
      CharDfa::State& state = dfa.states.emplace_back();
      state.accepts = closure(subset, dfa.states.size() == 1, true) == Subset{kMatched};
      std::map<Subset, std::int32_t> targets;
      for (const char32_t last : ends_of_ranges(subset)) {
        const auto [target, is_new_move] = targets.try_emplace(after(subset, last));
        if (is_new_move) {
          const auto [number, is_new] =
              numbers.try_emplace(closure(target->first, false, false), subsets.size());
          if (is_new) subsets.push_back(number->first);
          target->second = number->second;
        }
        state.append({last, target->second});
      }
    }
    return dfa;
  }

 private:
  using Kind = RegexNode::Kind;
  using Subset = std::vector<std::int32_t>;
  struct Node {
    Kind kind;
    Subset next;
    const CharSet* characters = nullptr;
    /// The last call of `closure` that reached it.
    std::int64_t visit = 0;
  };
  static constexpr std::int32_t kMatched = 0;

  std::int32_t add(Node node) {
    budget_.spend(64);
    nodes_.push_back(std::move(node));
    return static_cast<std::int32_t>(nodes_.size() - 1);
  }

  /// Returns the node from which a match of `regex` leads to `next`.
  std::int32_t build(const RegexNode& regex, std::int32_t next) {
    budget_.spend(4);
    switch (regex.kind) {
      case Kind::Sequence:
        for (std::size_t i = regex.children.size(); i > 0; --i)
          next = build(regex.children[i - 1], next);
        return next;
      case Kind::Choice: {
        Subset branches;
        for (const RegexNode& child : regex.children) branches.push_back(build(child, next));
        return add({Kind::Choice, std::move(branches)});
      }
      case Kind::Repeat: return build_repeat(regex, next);
      case Kind::Character: {
        const CharClass& own = regex.characters;
        return add(
            {regex.kind, {next}, is_generous_ ? &own.in_some_dialect : &own.in_every_dialect});
      }
      default: break;
    }
    const std::int32_t anchor = add({regex.kind, {next}});
    if (regex.kind == Kind::Start || !is_generous_) return anchor;
    // Python's $ also matches before a final newline.
    return add({Kind::Choice, {anchor, add({Kind::Character, {anchor}, &newline_})}});
  }

  std::int32_t build_repeat(const RegexNode& regex, std::int32_t next) {
    const RegexNode& item = regex.children[0];
    std::int32_t first = next;
    if (regex.max_repeats == RegexNode::kNoLimit) {
      first = add({Kind::Choice, {next}});
      const std::int32_t again = build(item, first);
      nodes_[first].next.push_back(again);
    }
    for (std::int32_t i = regex.min_repeats; i < regex.max_repeats; ++i)
      first = add({Kind::Choice, {build(item, first), next}});
    for (std::int32_t i = 0; i < regex.min_repeats; ++i) first = build(item, first);
    return first;
  }

  /// The nodes that wait for a character or for the end, after all moves that read nothing.
  Subset closure(Subset pending, bool at_start, bool at_end) {
    budget_.spend(64);
    ++visits_;
    Subset reached;
    while (!pending.empty()) {
      const std::int32_t index = pending.back();
      pending.pop_back();
      if (index == kMatched) return {kMatched};
      Node& node = nodes_[index];
      if (std::exchange(node.visit, visits_) == visits_) continue;
      budget_.spend(4 + node.next.size());
      if (node.kind == Kind::Character || (node.kind == Kind::End && !at_end)) {
        reached.push_back(index);
      } else if (node.kind != Kind::Start || at_start) {
        pending.insert(pending.end(), node.next.begin(), node.next.end());
      }
    }
    std::ranges::sort(reached);
    return reached;
  }

  /// Cuts the code points into ranges that no node of the subset tells apart.
  std::vector<char32_t> ends_of_ranges(const Subset& subset) {
    std::vector<char32_t> ends{kLastCodePoint};
    for (const std::int32_t index : subset) {
      if (nodes_[index].characters == nullptr) continue;
      budget_.spend(4 * nodes_[index].characters->size());
      for (const auto& [first, last] : *nodes_[index].characters) {
        if (first > 0) ends.push_back(first - 1);
        ends.push_back(last);
      }
    }
    std::ranges::sort(ends);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    return ends;
  }

  Subset after(const Subset& subset, char32_t c) {
    budget_.spend(8 + 2 * subset.size());
    Subset next;
    for (const std::int32_t index : subset) {
      const CharSet* set = nodes_[index].characters;
      if (set == nullptr) continue;
      const auto range = std::ranges::lower_bound(*set, c, {}, &CharSet::value_type::second);
      if (range != set->end() && range->first <= c) next.push_back(nodes_[index].next[0]);
    }
    return next;
  }

  CharSet anything_{{0, kLastCodePoint}};
  CharSet newline_{{'\n', '\n'}};
  bool is_generous_;
  Budget& budget_;
  std::vector<Node> nodes_;
  std::int32_t start_ = 0;
  std::int64_t visits_ = 0;
};

}  // namespace

CharDfa compile_regex(std::string_view pattern, std::string_view place, Budget& budget) {
  const ParsedRegex regex = parse_regex(pattern, place, budget);
  Nfa body(regex.body, false, budget);
  body.unanchor();
  CharDfa dfa = body.determinize();
  for (const RegexNode& ahead : regex.required)
    dfa = dfa.intersection(Nfa(ahead, false, budget).determinize(), budget);
  for (const RegexNode& ahead : regex.forbidden)
    dfa = dfa.intersection(Nfa(ahead, true, budget).determinize().complement(), budget);
  return dfa;
}

}  // namespace wick::models::schema
