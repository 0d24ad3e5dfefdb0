#include "ops/forest.hpp"

#include <wick/from_values.hpp>

#include <algorithm>
#include <map>

#include "base/for_models.hpp"
#include "kernel/forest.hpp"
#include "ops/op.hpp"

namespace wick {
namespace {

/// Offsets, features and tags must all fit in a word of 32 bits.
constexpr int64_t kMostForestWords = int64_t{1} << 30;

void check_tree_index(int64_t index, int64_t count, std::string_view what) {
  if (index < 0 || index >= count)
    fail(ErrorKind::Format, "a tree names the {} {}, which is not in [0, {})", what, index, count);
}

void check_forest(const Forest& forest) {
  if (forest.targets < 1 || forest.targets > kMostForestWords)
    fail(ErrorKind::Format, "a forest cannot have {} targets", forest.targets);
  for (const int64_t root : forest.roots) check_tree_index(root, std::ssize(forest.nodes), "node");
  for (const TreeVote& vote : forest.votes) check_tree_index(vote.target, forest.targets, "target");
  for (const TreeNode& node : forest.nodes) {
    const bool is_leaf = node.kind == TreeNode::Kind::Leaf;
    const int64_t items = is_leaf ? std::ssize(forest.votes) : std::ssize(forest.members);
    check_tree_index(node.first, items + 1, "first item");
    check_tree_index(node.count, items + 1 - node.first, "count of items");
    if (is_leaf) continue;
    check_tree_index(node.feature, kMostForestWords, "feature");
    check_tree_index(node.if_true, std::ssize(forest.nodes), "node");
    check_tree_index(node.if_false, std::ssize(forest.nodes), "node");
  }
}

/// Writes the tables of kernel/forest.hpp, children first, by a depth-first search.
template <class T>
class ForestPacker {
 public:
  explicit ForestPacker(const Forest& forest)
      : forest_(forest), packed_(forest.nodes.size()), states_(forest.nodes.size()) {}

  PackedForest pack() && {
    find_categories();
    std::vector<W> trees;
    for (const int64_t root : forest_.roots) {
      visit(root);
      trees.insert(trees.end(), {add_siblings(packed_[root], packed_[root]), packed_[root].depth});
    }
    // A leaf reads the first column, so there must be one.
    if (columns_.empty()) ordered_column(0, false);
    const std::array tables{table_of(nodes_), table_of(trees), table_of(columns_),
                            table_of(members_), table_of(votes_)};
    return {tables, dtype_of<T>(), features_, forest_.targets, forest_.aggregate};
  }

 private:
  using W = kernel::forest::Word<T>;
  using Kind = TreeNode::Kind;
  static constexpr W kAllBits = ~W{0};

  /// A node before it has a place. Each parent gets a copy, and the copies share their children.
  struct Packed {
    W column = 0;
    W mask = 0;
    W bound = 0;
    W next = 0;
    W depth = 0;

    [[nodiscard]] std::array<W, 4> fields() const { return {column, mask, bound, next}; }
  };
  /// Where a category's bit is.
  struct Bit {
    W column;
    W mask;
  };
  enum class State : std::uint8_t { New, Open, Done };

  static Tensor table_of(const std::vector<W>& words) {
    if (std::ssize(words) > kMostForestWords) fail(ErrorKind::Format, "the forest is too large");
    return tensor(words, {.device = Device::cpu()});
  }

  static W key_of(double x) { return kernel::forest::key_of(static_cast<T>(x), W{0}); }

  /// No number compares with a threshold of NaN, so that test is one for the empty set.
  static bool tests_a_set(const TreeNode& node) {
    return node.kind == Kind::OneOf || (node.kind != Kind::Leaf && std::isnan(node.threshold));
  }

  [[nodiscard]] std::vector<W> member_keys(const TreeNode& node) const {
    std::vector<W> keys(node.nan_passes ? 1 : 0, W{0});
    if (node.kind != Kind::OneOf) return keys;
    for (const double member : std::span(forest_.members).subspan(node.first, node.count)) {
      if (!std::isnan(member)) keys.push_back(key_of(member));
    }
    return keys;
  }

  W add_column(int64_t feature, W nan_key) {
    features_ = std::max(features_, feature + 1);
    const auto first_member = static_cast<W>(members_.size());
    columns_.insert(columns_.end(), {static_cast<W>(feature), nan_key, first_member, 0});
    return (columns_.size() / kernel::forest::kColumnWords - 1) * kernel::forest::kLanes;
  }

  W ordered_column(int64_t feature, bool nan_is_high) {
    const auto [found, is_new] = ordered_columns_.try_emplace({feature, nan_is_high});
    if (is_new) found->second = add_column(feature, nan_is_high ? kAllBits : 0);
    return found->second;
  }

  /// Bits go to a feature's categories in order, so that a sorted chain of tests merges well.
  void find_categories() {
    for (const TreeNode& node : forest_.nodes) {
      if (!tests_a_set(node)) continue;
      for (const W key : member_keys(node)) categories_.try_emplace({node.feature, key});
    }
    Bit last{};
    int64_t last_feature = -1;
    for (auto& [category, bit] : categories_) {
      const auto [feature, key] = category;
      last.mask <<= 1U;
      if (last.mask == 0 || feature != last_feature) last = {add_column(feature, 0), 1};
      last_feature = feature;
      bit = last;
      members_.push_back(key);
      // That is the last column's count of members.
      ++columns_.back();
    }
  }

  /// It keeps its own stack, because a file may make a tree as deep as it likes.
  void visit(int64_t root) {
    for (std::vector<int64_t> stack{root}; !stack.empty();) {
      const int64_t at = stack.back();
      const TreeNode& node = forest_.nodes[at];
      if (states_[at] == State::New && node.kind != Kind::Leaf) {
        states_[at] = State::Open;
        for (const int64_t child : {node.if_false, node.if_true}) {
          if (states_[child] == State::Open) fail(ErrorKind::Format, "a tree has a cycle");
          stack.push_back(child);
        }
        continue;
      }
      if (states_[at] != State::Done) packed_[at] = pack_node(node);
      states_[at] = State::Done;
      stack.pop_back();
    }
  }

  Packed pack_node(const TreeNode& node) {
    if (node.kind == Kind::Leaf) return pack_leaf(node);
    const Packed& if_true = packed_[node.if_true];
    const Packed& if_false = packed_[node.if_false];
    if (tests_a_set(node)) return pack_set(node, if_true, if_false);
    const bool high_passes = node.kind == Kind::AtLeast || node.kind == Kind::Above;
    const bool equal_is_high = node.kind == Kind::AtLeast || node.kind == Kind::Below;
    return branch({ordered_column(node.feature, node.nan_passes == high_passes), kAllBits,
                   key_of(node.threshold) - (equal_is_high ? 1 : 0)},
                  high_passes ? if_false : if_true, high_passes ? if_true : if_false);
  }

  Packed pack_leaf(const TreeNode& node) {
    // Most votes of a classifier's leaves are zeros, which change no sum.
    const bool sums = forest_.aggregate == TreeAggregate::Sum;
    std::vector<W> words;
    const auto add = [&](T weight, int64_t target) {
      words.insert(words.end(), {std::bit_cast<W>(weight), static_cast<W>(2 * target + 1)});
    };
    for (const TreeVote& vote : std::span(forest_.votes).subspan(node.first, node.count)) {
      if (!sums || vote.weight != 0) add(static_cast<T>(vote.weight), vote.target);
    }
    if (words.empty()) add(sums ? 0 : std::numeric_limits<T>::quiet_NaN(), 0);
    --words.back();
    // Equal leaves share their votes: a fully grown forest has few distinct ones.
    const auto [found, is_new] = known_votes_.try_emplace(words, votes_.size());
    if (is_new) votes_.insert(votes_.end(), words.begin(), words.end());
    return {.bound = found->second};
  }

  /// It takes a step for each column that the members lie in. Exporters write a set as a chain of
  /// tests for equality, whose links merge here.
  Packed pack_set(const TreeNode& node, const Packed& if_true, Packed otherwise) {
    std::vector<W> keys = member_keys(node);
    std::ranges::sort(keys, std::greater());
    for (const W key : keys) {
      const Bit bit = categories_.at({node.feature, key});
      if (otherwise.mask != 0 && otherwise.column == bit.column &&
          holds(otherwise.next + 1, if_true)) {
        otherwise.mask |= bit.mask;
      } else {
        otherwise = branch({bit.column, bit.mask}, otherwise, if_true);
      }
    }
    return otherwise;
  }

  [[nodiscard]] bool holds(W place, const Packed& node) const {
    using namespace kernel::forest;
    const W* words = &nodes_[place];
    const W next = words[kMask] == 0 ? 0 : words[kNext];
    return node.fields() == std::array{words[kColumn], words[kMask], words[kBound], next};
  }

  Packed branch(Packed test, const Packed& low, const Packed& high) {
    test.depth = 1 + std::max(low.depth, high.depth);
    if (categories_.empty()) {
      test.next = add_siblings(low, high);
      return test;
    }
    // Some exporters copy a subtree for each link of a chain. Sharing makes the copies one again.
    const auto [found, is_new] = known_siblings_.try_emplace({low.fields(), high.fields()});
    if (is_new) found->second = add_siblings(low, high);
    test.next = found->second;
    return test;
  }

  W add_siblings(const Packed& low, const Packed& high) {
    const auto place = static_cast<W>(nodes_.size());
    nodes_.insert(nodes_.end(),
                  {low.column, high.column, low.mask, high.mask, low.bound, high.bound,
                   low.mask == 0 ? place : low.next, high.mask == 0 ? place + 1 : high.next});
    return place;
  }

  const Forest& forest_;
  std::vector<Packed> packed_;
  std::vector<State> states_;
  std::map<std::pair<int64_t, bool>, W> ordered_columns_;
  std::map<std::pair<int64_t, W>, Bit> categories_;
  std::map<std::vector<W>, W> known_votes_;
  std::map<std::pair<std::array<W, 4>, std::array<W, 4>>, W> known_siblings_;
  std::vector<W> nodes_;
  std::vector<W> columns_;
  std::vector<W> members_;
  std::vector<W> votes_;
  int64_t features_ = 0;
};

}  // namespace

WICK_FOR_MODELS PackedForest pack_forest(const Forest& forest, DType dtype) {
  check_forest(forest);
  return dtype == DType::Float64 ? ForestPacker<double>(forest).pack()
                                 : ForestPacker<float>(forest).pack();
}

WICK_FOR_MODELS Tensor forest_scores(const Tensor& x, const PackedForest& forest) {
  const Op op("forest_scores");
  const NoGrad no_grad;
  if (x.dim() != 2 || x.size(1) < forest.features) {
    fail(ErrorKind::Shape, "the trees need rows of at least {} features, not {}", forest.features,
         x.shape());
  }
  using Kind = kernel::Forest::Kind;
  const Kind kind = std::array{Kind::Sum, Kind::Min, Kind::Max}[static_cast<int>(forest.aggregate)];
  const auto& tables = forest.tables;
  const Tensor scores = allocate({x.size(0), forest.targets}, forest.dtype, Device::cpu());
  launch(
      kernel::Forest{kind}, {scores},
      {x.to(Device::cpu(), forest.dtype), tables[0], tables[1], tables[2], tables[3], tables[4]});
  return scores.to(x.device());
}

}  // namespace wick
