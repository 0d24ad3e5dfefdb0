// Tree ensembles. All three operators become one packed forest at load.
#include <algorithm>

#include "models/onnx/classical/scores.hpp"
#include "models/onnx/classical/tree_lists.hpp"

namespace wick::onnx::classical {
namespace {

/// The names under which a node keeps the tables of its `PackedForest`.
constexpr std::array kTableNames{"nodes", "trees", "columns", "members", "votes"};

/// The numbers are those of TreeEnsemble's attribute.
enum class AggregateFunction : std::uint8_t { Average, Sum, Min, Max };

DType tree_dtype(const Preparation& p) { return p.has_float64 ? DType::Float64 : DType::Float32; }

/// Puts two votes in the place of each.
void double_votes(Forest& forest, std::array<TreeVote, 2> (*make)(TreeVote, int64_t targets)) {
  std::vector<TreeVote> doubled;
  for (const TreeVote& vote : forest.votes)
    std::ranges::copy(make(vote, forest.targets), std::back_inserter(doubled));
  forest.votes = std::move(doubled);
  for (TreeNode& node : forest.nodes) {
    if (node.kind != TreeNode::Kind::Leaf) continue;
    node.first *= 2;
    node.count *= 2;
  }
}

/// Whether each target has a tree whose leaves all vote for it. A tree's nodes must stand together.
bool votes_for_every_target(const Forest& forest) {
  std::set<int64_t> covered;
  for (std::size_t tree = 0; tree < forest.roots.size(); ++tree) {
    const int64_t end =
        tree + 1 < forest.roots.size() ? forest.roots[tree + 1] : std::ssize(forest.nodes);
    // For each target, the last leaf that voted for it, and how many have.
    std::map<int64_t, std::pair<int64_t, int64_t>> voters;
    int64_t leaves = 0;
    for (int64_t i = forest.roots[tree]; i < end; ++i) {
      const TreeNode& node = forest.nodes[i];
      if (node.kind != TreeNode::Kind::Leaf) continue;
      ++leaves;
      for (const TreeVote& vote : std::span(forest.votes).subspan(node.first, node.count)) {
        auto& [last, count] = voters[vote.target];
        if (std::exchange(last, leaves) != leaves) ++count;
      }
    }
    for (const auto& [target, voted] : voters) {
      if (voted.second == leaves) covered.insert(target);
    }
    if (std::ssize(covered) == forest.targets) return true;
  }
  return false;
}

/// In ONNX Runtime, a target with no vote in a row gets no base value, and cannot be the label.
/// Where that can happen, this adds a second half of targets, which are nonzero after a vote.
void mark_voted_targets(Preparation& p, Forest& forest) {
  if (votes_for_every_target(forest)) return;
  for (const TreeVote& vote : forest.votes) {
    if (vote.target < 0 || vote.target >= forest.targets)
      fail(ErrorKind::Format, "it has no target {}", vote.target);
  }
  double_votes(forest, [](TreeVote vote, int64_t targets) {
    return std::array{vote, TreeVote{targets + vote.target, 1}};
  });
  p.keep("marks_from", forest.targets);
  forest.targets *= 2;
}

void keep_forest(Preparation& p, Forest& forest, AggregateFunction function) {
  if (function == AggregateFunction::Min) forest.aggregate = TreeAggregate::Min;
  if (function == AggregateFunction::Max) forest.aggregate = TreeAggregate::Max;
  const PackedForest packed = pack_forest(forest, tree_dtype(p));
  for (std::size_t i = 0; i < kTableNames.size(); ++i) p.keep(kTableNames[i], packed.tables[i]);
  p.keep("sizes", Shape{static_cast<int64_t>(packed.dtype), packed.features, packed.targets,
                        static_cast<int64_t>(packed.aggregate)});
  if (function == AggregateFunction::Average)
    p.keep("divisor", static_cast<int64_t>(forest.roots.size()));
}

void keep_base_values(Preparation& p, const std::vector<double>& values, int64_t targets) {
  if (values.empty()) return;
  check_length(std::ssize(values), targets, "base_values");
  p.keep("base_values", on_cpu(values, tree_dtype(p)));
}

PackedForest kept_forest(const Call& c) {
  const auto& sizes = c.attribute<Shape>("sizes");
  PackedForest forest{
      {}, static_cast<DType>(sizes[0]), sizes[1], sizes[2], static_cast<TreeAggregate>(sizes[3])};
  for (std::size_t i = 0; i < kTableNames.size(); ++i)
    forest.tables[i] = c.attribute<Tensor>(kTableNames[i]);
  return forest;
}

struct TreeScores {
  Tensor values;
  /// Undefined unless `mark_voted_targets` found it necessary.
  Tensor unvoted = {};
};

TreeScores tree_scores(const Call& c) {
  const Tensor x = input_rows(c);
  // ONNX Runtime compares an integer with a threshold as float32.
  TreeScores scores{forest_scores(is_integral(x) ? x.to(DType::Float32) : x, kept_forest(c))};
  Tensor& y = scores.values;
  if (const int64_t targets = c.integer("marks_from", 0); targets > 0) {
    scores.unvoted = y.narrow(1, targets, targets) == 0;
    y = y.narrow(1, 0, targets).contiguous();
  }
  if (c.has_attribute("divisor")) y = y / c.attribute<int64_t>("divisor");
  if (c.has_attribute("base_values")) y = y + kept(c, "base_values", x);
  return scores;
}

void prepare_tree_ensemble(Preparation& p) {
  Forest forest = forest_from_indexed_lists(p);
  keep_forest(p, forest, static_cast<AggregateFunction>(p.get<int64_t>("aggregate_function", 1)));
  keep_transform(p, static_cast<Transform>(p.get<int64_t>("post_transform")), forest.targets);
}

Tensor tree_ensemble(const Call& c) {
  return transformed(c, tree_scores(c).values).to(c[0].dtype());
}

void prepare_tree_regressor(Preparation& p) {
  constexpr std::array kNames{"AVERAGE", "SUM", "MIN", "MAX"};
  const auto name = p.get<std::string>("aggregate_function", "SUM");
  Forest forest = forest_from_numbered_lists(p, "target");
  forest.targets = p.get<int64_t>("n_targets", 1);
  keep_base_values(p, p.reals("base_values"), forest.targets);
  keep_transform(p, transform_of(p), forest.targets);
  if (forest.targets == 1) {
    // Only a leaf's first vote counts then, which skl2onnx relies on to report a row's leaf.
    for (TreeNode& node : forest.nodes) node.count = std::min<int64_t>(node.count, 1);
  } else if (!p.reals("base_values").empty()) {
    mark_voted_targets(p, forest);
  }
  keep_forest(p, forest,
              static_cast<AggregateFunction>(std::ranges::find(kNames, name) - kNames.begin()));
}

Tensor tree_regressor(const Call& c) {
  const auto [values, unvoted] = tree_scores(c);
  return as_result(c, transformed(c, unvoted.defined() ? values.masked_fill(unvoted, 0) : values));
}

/// Exporters give two classes one score, as votes for the first class. With no negative weight it
/// is the second class's probability, and otherwise a margin. The other cases are ONNX Runtime's.
void prepare_two_classes(Preparation& p, Forest& forest, std::vector<double>& base_values) {
  const auto has_votes = [&](int64_t target) {
    return std::ranges::count(forest.votes, target, &TreeVote::target) > 0;
  };
  const bool for_first = has_votes(0);
  const bool for_second = has_votes(1);
  const bool is_margin = (for_first && for_second) ||
                         std::ranges::any_of(forest.votes, [](auto v) { return v.weight < 0; });
  keep_binary_decision(p, for_second ? 1 : 0, is_margin ? 0 : 0.5);
  if (for_first && for_second && !p.ints("classlabels_int64s").empty())
    p.keep("labels", on_cpu(std::array<int64_t, 2>{0, 1}));
  if (!for_second && base_values.size() < 2) {
    forest.targets = 1;
    keep_transform(p, transform_of(p), 1,
                   is_margin ? FirstClass::Negation : FirstClass::Complement);
  } else if (for_second && base_values.size() == 2) {
    // Both scores come from the first class's votes.
    double_votes(forest, [](TreeVote vote, int64_t /*targets*/) {
      const double weight = vote.target == 0 ? vote.weight : 0;
      return std::array{TreeVote{0, -weight}, TreeVote{1, weight}};
    });
    base_values[0] = for_first ? -base_values[1] : 0;
  } else if (base_values.size() == 1 || base_values.size() == 2) {
    base_values = {for_first ? base_values[0] : 0, 0};
  }
}

void prepare_tree_classifier(Preparation& p) {
  const Tensor labels = keep_labels(p);
  Forest forest = forest_from_numbered_lists(p, "class");
  forest.targets = labels.numel();
  std::vector<double> base_values = p.reals("base_values");
  keep_transform(p, transform_of(p), forest.targets);
  if (forest.targets == 2) prepare_two_classes(p, forest, base_values);
  keep_base_values(p, base_values, forest.targets);
  if (forest.targets > 2 && base_values.empty()) mark_voted_targets(p, forest);
  keep_forest(p, forest, AggregateFunction::Sum);
}

Values tree_classifier(const Call& c) {
  const auto [values, unvoted] = tree_scores(c);
  if (!unvoted.defined()) return classified(c, values);
  return classified(c, values.masked_fill(unvoted, -kInfinity).argmax(1), values);
}

}  // namespace

#define WICK_NUMBERED_NODES                                                                \
  " base_values base_values_as_tensor nodes_falsenodeids nodes_featureids nodes_hitrates " \
  "nodes_hitrates_as_tensor nodes_missing_value_tracks_true nodes_modes nodes_nodeids "    \
  "nodes_treeids nodes_truenodeids nodes_values nodes_values_as_tensor " WICK_POST_TRANSFORM

Family tree_operators() {
  return {
      {{"ai.onnx.ml.TreeEnsemble", 1,
        "aggregate_function=0|1|2|3 leaf_targetids leaf_weights membership_values n_targets "
        "nodes_falseleafs nodes_falsenodeids nodes_featureids nodes_hitrates "
        "nodes_missing_value_tracks_true nodes_modes nodes_splits nodes_trueleafs "
        "nodes_truenodeids post_transform=0|1|2|3|4 tree_roots",
        tree_ensemble},
       prepare_tree_ensemble},
      {{"ai.onnx.ml.TreeEnsembleRegressor", 1,
        "aggregate_function=AVERAGE|SUM|MIN|MAX n_targets target_ids target_nodeids target_treeids "
        "target_weights target_weights_as_tensor" WICK_NUMBERED_NODES,
        tree_regressor},
       prepare_tree_regressor},
      {{"ai.onnx.ml.TreeEnsembleClassifier", 1,
        "class_ids class_nodeids class_treeids class_weights class_weights_as_tensor "
        "classlabels_int64s classlabels_strings" WICK_NUMBERED_NODES,
        tree_classifier},
       prepare_tree_classifier},
  };
}

}  // namespace wick::onnx::classical
