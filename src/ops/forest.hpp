// Ensembles of decision trees, on the forest kernel.
#pragma once

#include <wick/tensor.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace wick {

struct TreeNode {
  /// What a branch asks of its feature: a comparison with the threshold, or to be a member.
  enum class Kind : std::uint8_t { Leaf, AtMost, Below, AtLeast, Above, OneOf };

  Kind kind = Kind::Leaf;
  /// Whether NaN takes the true branch.
  bool nan_passes = false;
  std::int64_t feature = 0;
  double threshold = 0;
  std::int64_t if_true = 0;
  std::int64_t if_false = 0;
  /// A range of the forest's votes for a leaf, or of its members for `OneOf`.
  std::int64_t first = 0;
  std::int64_t count = 0;
};

struct TreeVote {
  std::int64_t target = 0;
  double weight = 0;
};

/// How a target's votes become its score. With no vote, the score is 0.
enum class TreeAggregate : std::uint8_t { Sum, Min, Max };

/// Nodes may come in any order, and may have several parents.
struct Forest {
  std::vector<TreeNode> nodes = {};
  std::vector<std::int64_t> roots = {};
  std::vector<double> members = {};
  std::vector<TreeVote> votes = {};
  std::int64_t targets = 1;
  TreeAggregate aggregate = TreeAggregate::Sum;
};

/// Only `pack_forest` may make one, because the kernel trusts its tables.
struct PackedForest {
  /// The operands that kernel/forest.hpp describes, on the CPU.
  std::array<Tensor, 5> tables;
  DType dtype;
  /// The fewest that a row must have.
  std::int64_t features;
  std::int64_t targets;
  TreeAggregate aggregate;
};

/// Rounds the numbers to `dtype`, which is float32 or float64. A cycle, or an index that is out of
/// range, is an error.
PackedForest pack_forest(const Forest& forest, DType dtype);

/// Returns the scores, [rows, targets], of x, [rows, features], in the forest's dtype. A row's
/// votes are combined in the order of the trees, whatever else is in the batch. It computes on the
/// CPU, and has no gradient.
Tensor forest_scores(const Tensor& x, const PackedForest& forest);

}  // namespace wick
