#include "ops/forest.hpp"

#include <cmath>
#include <numeric>
#include <thread>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelForest = KernelTest;
using TreeKind = TreeNode::Kind;

constexpr int64_t kForestFeatures = 3;

/// There are enough whole numbers for the categories to fill several columns.
double pick_level() {
  if (pick_flag()) return static_cast<double>(pick(-50, 50));
  return pick_from<double>({-kInf, -0.5, -0.0, 0, 0.25, 1, kInf, kNaN});
}

/// Children come after their parents, and are shared at random.
Forest pick_forest() {
  Forest forest{.targets = pick(1, 3), .aggregate = static_cast<TreeAggregate>(pick(0, 2))};
  const int64_t count = pick(1, 40);
  for (int64_t i = 0; i < count; ++i) {
    TreeNode node{.first = std::ssize(forest.votes), .count = pick(0, 3)};
    if (i == count - 1 || pick(0, 3) == 0) {
      for (int64_t k = 0; k < node.count; ++k)
        forest.votes.push_back({pick(0, forest.targets - 1), static_cast<double>(pick(-4, 4)) / 8});
    } else {
      node = {static_cast<TreeKind>(pick(1, 5)),
              pick_flag(),
              pick(0, kForestFeatures - 1),
              pick_level(),
              pick(i + 1, count - 1),
              pick(i + 1, count - 1),
              std::ssize(forest.members),
              pick(0, 40)};
      for (int64_t k = 0; k < node.count; ++k) forest.members.push_back(pick_level());
    }
    forest.nodes.push_back(node);
  }
  for (int64_t trees = pick(0, 20); trees > 0; --trees) forest.roots.push_back(pick(0, count - 1));
  return forest;
}

bool takes_true_branch(const Forest& forest, const TreeNode& node, double x) {
  if (std::isnan(x)) return node.nan_passes;
  switch (node.kind) {
    case TreeKind::AtMost: return x <= node.threshold;
    case TreeKind::Below: return x < node.threshold;
    case TreeKind::AtLeast: return x >= node.threshold;
    case TreeKind::Above: return x > node.threshold;
    default:
      return std::count(forest.members.begin() + node.first,
                        forest.members.begin() + node.first + node.count, x) > 0;
  }
}

double plain_score(const Forest& forest, const double* row, int64_t target) {
  std::vector<double> weights;
  for (const int64_t root : forest.roots) {
    const TreeNode* node = &forest.nodes[root];
    while (node->kind != TreeKind::Leaf)
      node = &forest.nodes[takes_true_branch(forest, *node, row[node->feature]) ? node->if_true
                                                                                : node->if_false];
    for (const TreeVote& vote : std::span(forest.votes).subspan(node->first, node->count)) {
      if (vote.target == target) weights.push_back(vote.weight);
    }
  }
  if (weights.empty() || forest.aggregate == TreeAggregate::Sum)
    return std::accumulate(weights.begin(), weights.end(), 0.0);
  return forest.aggregate == TreeAggregate::Min ? std::ranges::min(weights)
                                                : std::ranges::max(weights);
}

/// Each of the trees is the same chain of tests, whose last leaf votes for 0.1.
Forest chain_of(int64_t length, int64_t trees) {
  Forest forest{.roots = std::vector<int64_t>(trees), .votes = {{0, 0.1}}};
  for (int64_t i = 0; i < length; ++i)
    forest.nodes.push_back({TreeKind::Above, false, 0, 0, i + 1, length + 1});
  forest.nodes.push_back({.count = 1});
  forest.nodes.emplace_back();
  return forest;
}

TEST_F(KernelForest, ReachesTheLeavesThatAPlainWalkDoes) {
  for_all([] {
    const Forest forest = pick_forest();
    const DType dtype = pick_flag() ? DType::Float32 : DType::Float64;
    const int64_t rows = pick(0, 40);
    std::vector<double> values(rows * kForestFeatures);
    std::ranges::generate(values, pick_level);
    Array expected(Shape{rows, forest.targets});
    for (int64_t i = 0; i < rows * forest.targets; ++i) {
      const double* row = &values[i / forest.targets * kForestFeatures];
      expected.values[i] = plain_score(forest, row, i % forest.targets);
    }
    const Tensor x = scrambled(tensor(values, {.dtype = dtype}).view({rows, kForestFeatures}));
    require_near(forest_scores(x, pack_forest(forest, dtype)), expected, 0);
  });
}

TEST_F(KernelForest, AddsInTheOrderOfTheTreesForAnyBatchAndThreadCount) {
  constexpr int kTrees = 3000;
  float expected = 0;
  for (int i = 0; i < kTrees; ++i) expected += 0.1F;
  const PackedForest forest = pack_forest(chain_of(12, kTrees), DType::Float32);
  const int threads = get_num_threads();
  for (const int count : {1, 3}) {
    set_num_threads(count);
    for (const int64_t rows : {1, 43})
      EXPECT_THAT(forest_scores(ones({rows, 1}), forest), IsNear(full({rows, 1}, expected)));
  }
  set_num_threads(threads);
}

TEST(Forest, RefusesCyclesAndIndicesOutOfRange) {
  const auto changed = [](const std::function<void(Forest&)>& change) {
    Forest forest = chain_of(3, 1);
    change(forest);
    return pack_forest(forest, DType::Float32);
  };
  EXPECT_FAILS(changed([](Forest& f) { f.nodes[2].if_false = 0; }), Format, "a tree has a cycle");
  EXPECT_FAILS(changed([](Forest& f) { f.nodes[1].if_true = 1; }), Format, "a tree has a cycle");
  EXPECT_FAILS(changed([](Forest& f) { f.nodes[1].if_true = 5; }), Format, "the node 5");
  EXPECT_FAILS(changed([](Forest& f) { f.nodes[0].feature = -1; }), Format, "the feature -1");
  EXPECT_FAILS(changed([](Forest& f) { f.nodes[3].count = 2; }), Format, "the count of items 2");
  EXPECT_FAILS(changed([](Forest& f) { f.votes[0].target = 1; }), Format, "the target 1");
  EXPECT_FAILS(changed([](Forest& f) { f.roots[0] = -1; }), Format, "the node -1");
  EXPECT_FAILS(forest_scores(ones({1, 4}), changed([](Forest& f) { f.nodes[2].feature = 4; })),
               Shape, "rows of at least 5 features, not [1, 4]");
}

TEST(Forest, ACancellationEndsAWalkOfHours) {
  const PackedForest forest = pack_forest(chain_of(100'000, 100'000), DType::Float32);
  const Tensor x = ones({1024, 1});
  std::atomic<bool> cancelled = false;
  std::thread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancelled = true;
  });
  const auto scores = [&] {
    const CancelWhen guard(cancelled);
    return forest_scores(x, forest);
  };
  EXPECT_FAILS(scores(), Cancelled, "");
  canceller.join();
}

}  // namespace
}  // namespace wick
