#include "models/onnx/classical/tree_lists.hpp"

#include <algorithm>
#include <cmath>

namespace wick::onnx::classical {
namespace {

/// The numbers are those of TreeEnsemble's attribute, which has no mode for a leaf.
enum class Mode : std::uint8_t { AtMost, Below, AtLeast, Above, Equal, Unequal, Member, Leaf };

Mode mode_named(const std::string& name) {
  constexpr std::array<std::string_view, 8> kNames{"BRANCH_LEQ",    "BRANCH_LT", "BRANCH_GTE",
                                                   "BRANCH_GT",     "BRANCH_EQ", "BRANCH_NEQ",
                                                   "BRANCH_MEMBER", "LEAF"};
  const auto mode = static_cast<Mode>(std::ranges::find(kNames, name) - kNames.begin());
  if (mode == Mode::Member || mode > Mode::Leaf)
    fail(ErrorKind::Format, R"(a node has the unknown mode "{}")", name);
  return mode;
}

Sizes ints_of_length(const Preparation& p, std::string_view name, std::size_t length) {
  check_length(std::ssize(p.ints(name)), static_cast<int64_t>(length), name);
  return p.ints(name);
}

/// The lists that both forms have.
struct BranchLists {
  BranchLists(const Preparation& p, const std::string& thresholds_name)
      : thresholds(p.reals(thresholds_name)),
        features(ints_of_length(p, "nodes_featureids", size())),
        trues(ints_of_length(p, "nodes_truenodeids", size())),
        falses(ints_of_length(p, "nodes_falsenodeids", size())),
        nan_passes(p.ints("nodes_missing_value_tracks_true")) {}

  [[nodiscard]] std::size_t size() const { return thresholds.size(); }

  /// A test for equality becomes one for a set, whose one member is added to `members`.
  TreeNode branch(std::size_t i, Mode mode, int64_t if_true, int64_t if_false,
                  std::vector<double>& members) const {
    using enum TreeNode::Kind;
    constexpr std::array kKinds{AtMost, Below, AtLeast, Above, OneOf, OneOf, OneOf};
    TreeNode node{.kind = kKinds[static_cast<int>(mode)],
                  .nan_passes = i < nan_passes.size() && nan_passes[i] == 1,
                  .feature = features[i],
                  .threshold = thresholds[i],
                  .if_true = if_true,
                  .if_false = if_false};
    if (mode == Mode::Equal || mode == Mode::Unequal) {
      node.first = std::ssize(members);
      node.count = 1;
      members.push_back(node.threshold);
    }
    if (mode == Mode::Unequal) {
      // NaN is unequal to everything, whichever way the file sends missing values.
      std::swap(node.if_true, node.if_false);
      node.nan_passes = false;
    }
    return node;
  }

  std::vector<double> thresholds;
  Sizes features;
  Sizes trues;
  Sizes falses;
  Sizes nan_passes;
};

/// Finds a node's index by its tree's number and its own.
class NodeNumbers {
 public:
  NodeNumbers(Sizes trees, Sizes nodes) {
    for (int64_t i = 0; i < std::ssize(trees); ++i) entries_.push_back({trees[i], nodes[i], i});
    if (!std::ranges::is_sorted(entries_)) std::ranges::sort(entries_);
    const auto twice = std::ranges::adjacent_find(
        entries_, [](const Entry& a, const Entry& b) { return a[0] == b[0] && a[1] == b[1]; });
    if (twice != entries_.end())
      fail(ErrorKind::Format, "its tree {} has two nodes numbered {}", (*twice)[0], (*twice)[1]);
  }

  [[nodiscard]] int64_t index_of(int64_t tree, int64_t node) const {
    const auto found = std::ranges::lower_bound(entries_, Entry{tree, node, 0});
    if (found == entries_.end() || (*found)[0] != tree || (*found)[1] != node)
      fail(ErrorKind::Format, "its tree {} has no node {}", tree, node);
    return (*found)[2];
  }

 private:
  using Entry = std::array<int64_t, 3>;
  std::vector<Entry> entries_;
};

/// Groups the votes by leaf. Old versions of onnxmltools gave votes to branches, which never count.
void add_votes(Forest& forest, const Preparation& p, const std::string& prefix,
               const NodeNumbers& numbers) {
  const std::vector<double> weights = p.reals(prefix + "_weights");
  const Sizes trees = ints_of_length(p, prefix + "_treeids", weights.size());
  const Sizes nodes = ints_of_length(p, prefix + "_nodeids", weights.size());
  const Sizes targets = ints_of_length(p, prefix + "_ids", weights.size());
  std::vector<std::pair<int64_t, std::size_t>> order;
  for (std::size_t i = 0; i < weights.size(); ++i)
    order.emplace_back(numbers.index_of(trees[i], nodes[i]), i);
  std::ranges::sort(order);
  for (const auto& [owner, i] : order) {
    TreeNode& leaf = forest.nodes[owner];
    if (leaf.kind != TreeNode::Kind::Leaf) continue;
    if (leaf.count++ == 0) leaf.first = std::ssize(forest.votes);
    forest.votes.push_back({targets[i], weights[i]});
  }
}

}  // namespace

Forest forest_from_numbered_lists(const Preparation& p, const std::string& prefix) {
  const BranchLists lists(p, "nodes_values");
  const Sizes trees = ints_of_length(p, "nodes_treeids", lists.size());
  const NodeNumbers numbers(trees, ints_of_length(p, "nodes_nodeids", lists.size()));
  const std::span<const std::string> modes = p.words("nodes_modes");
  check_length(std::ssize(modes), std::ssize(trees), "nodes_modes");
  Forest forest{.nodes = std::vector<TreeNode>(lists.size())};
  for (int64_t i = 0; i < std::ssize(trees); ++i) {
    // A tree's nodes stand together, with the root first.
    if (i == 0 || trees[i] != trees[i - 1]) forest.roots.push_back(i);
    const Mode mode = mode_named(modes[i]);
    if (mode == Mode::Leaf) continue;
    forest.nodes[i] = lists.branch(i, mode, numbers.index_of(trees[i], lists.trues[i]),
                                   numbers.index_of(trees[i], lists.falses[i]), forest.members);
  }
  add_votes(forest, p, prefix, numbers);
  return forest;
}

Forest forest_from_indexed_lists(const Preparation& p) {
  const BranchLists lists(p, "nodes_splits");
  const auto modes = p.values("nodes_modes").to_vector<int64_t>();
  const auto branches = static_cast<int64_t>(lists.size());
  check_length(std::ssize(modes), branches, "nodes_modes");
  const std::vector<double> weights = p.reals("leaf_weights");
  const auto index_of = [&](int64_t index, bool is_leaf) {
    if (index < 0 || index >= (is_leaf ? std::ssize(weights) : branches))
      fail(ErrorKind::Format, "it has no {} {}", is_leaf ? "leaf" : "node", index);
    return is_leaf ? branches + index : index;
  };
  const Sizes true_leaves = ints_of_length(p, "nodes_trueleafs", lists.size());
  const Sizes false_leaves = ints_of_length(p, "nodes_falseleafs", lists.size());

  // The sets come first among the members, each with a NaN after it.
  const std::vector<double> sets = p.reals("membership_values");
  Forest forest{.members = sets, .targets = p.get<int64_t>("n_targets", 1)};
  int64_t next_set = 0;
  for (int64_t i = 0; i < branches; ++i) {
    if (modes[i] < 0 || modes[i] >= static_cast<int>(Mode::Leaf))
      fail(ErrorKind::Format, "a node has the unknown mode {}", modes[i]);
    const auto mode = static_cast<Mode>(modes[i]);
    TreeNode& node = forest.nodes.emplace_back(
        lists.branch(i, mode, index_of(lists.trues[i], true_leaves[i] != 0),
                     index_of(lists.falses[i], false_leaves[i] != 0), forest.members));
    if (mode != Mode::Member) continue;
    if (next_set >= std::ssize(sets)) fail(ErrorKind::Format, "its membership_values lacks a set");
    node.first = next_set;
    for (; next_set < std::ssize(sets) && !std::isnan(sets[next_set]); ++next_set) ++node.count;
    ++next_set;
  }
  const Sizes targets = ints_of_length(p, "leaf_targetids", weights.size());
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    forest.nodes.push_back({.first = i, .count = 1});
    forest.votes.push_back({targets[i], weights[i]});
  }
  for (const int64_t root : p.ints("tree_roots")) forest.roots.push_back(index_of(root, false));
  return forest;
}

}  // namespace wick::onnx::classical
