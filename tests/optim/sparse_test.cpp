#include "support/testing.hpp"

namespace wick {
namespace {

/// Two tables with the same values, of which only the first has row-sparse gradients.
struct TwinTables {
  Tensor sparse = randn({9, 4}, {.requires_grad = true});
  Tensor dense = sparse.detach().clone().requires_grad_();

  void backward(const std::function<Tensor(const Tensor&, bool)>& loss) const {
    loss(sparse, true).backward();
    loss(dense, false).backward();
  }

  void look_up(const Tensor& indices) const {
    backward([&](const Tensor& table, bool is_sparse) {
      return embedding(indices, table, {.sparse = is_sparse}).square().sum();
    });
  }
};

void add_ones_to_rows(const Tensor& table, const Tensor& indices) {
  embedding(indices, table, {.sparse = true}).sum().backward();
}

TEST(SparseGradient, AccumulatesOverLookupsAndPassesAndLeavesOutPadding) {
  const TwinTables tables;
  const Tensor indices = tensor({7, 2, 0, 7});
  tables.backward([&](const Tensor& table, bool sparse) {
    const EmbeddingOptions options{.padding_idx = 0, .scale_grad_by_freq = true, .sparse = sparse};
    return (embedding(indices, table, options) * embedding(tensor(3), table, options)).sum();
  });
  indices.fill_(5);
  tables.look_up(tensor({8, 2}));
  EXPECT_THAT(sparse_grad(tables.sparse).indices, HasValues({2, 3, 7, 8}));
  EXPECT_THAT(tables.sparse.grad(), IsNear(tables.dense.grad(), 1e-5));
  EXPECT_FAILS(sparse_grad(tables.dense), Autograd, "a dense gradient");
}

TEST(SparseGradient, OfBagsIsTheDenseOneInEveryMode) {
  for (const BagMode mode : {BagMode::Sum, BagMode::Mean, BagMode::Max}) {
    const TwinTables tables;
    const Tensor factors = mode == BagMode::Sum ? rand({5}) : Tensor();
    tables.backward([&](const Tensor& table, bool sparse) {
      const EmbeddingBagOptions options{.offsets = tensor({0, 2, 2}),
                                        .mode = mode,
                                        .per_sample_weights = factors,
                                        .padding_idx = 4,
                                        .sparse = sparse};
      return embedding_bag(tensor({1, 6, 6, 4, 3}), table, options).square().sum();
    });
    EXPECT_THAT(sparse_grad(tables.sparse).indices, HasValues({1, 3, 6}));
    EXPECT_THAT(tables.sparse.grad(), IsNear(tables.dense.grad(), 1e-5));
  }
}

TEST(SparseGradient, IsMirroredByAGradThatIsReadAndReplacedByOneThatIsWritten) {
  const Tensor table = zeros({3, 1}, {.requires_grad = true});
  optim::SGD sgd({table}, {.lr = 1});
  add_ones_to_rows(table, tensor({1}));
  const Tensor grad = table.grad();
  add_ones_to_rows(table, tensor({2, 2, 2}));
  optim::clip_grad_value_({table}, 2);
  EXPECT_THAT(grad, HasValues({0, 1, 2}));
  sgd.zero_grad(false);
  EXPECT_THAT(grad, HasValues({0, 0, 0}));
  EXPECT_TRUE(has_sparse_grad(table));

  grad[0].fill_(5);
  add_ones_to_rows(table, tensor({1}));
  EXPECT_FALSE(has_sparse_grad(table));
  sgd.step();
  EXPECT_THAT(table, HasValues({-5, -1, 0}));
}

TEST(SparseGradient, GoesDenseWhereItMust) {
  const auto lookup = [](const Tensor& table, bool sparse) {
    return embedding(tensor({1, 5, 1}), table, {.sparse = sparse}).square().sum();
  };
  const std::vector<std::function<Tensor(const Tensor&, bool)>> losses{
      [&](const Tensor& table, bool sparse) { return lookup(table, sparse) + table.sum(); },
      [&](const Tensor& table, bool sparse) { return lookup(table * 2, sparse); },
      [&](const Tensor& table, bool sparse) {
        const Tensor slope = grad({lookup(table, sparse)}, {table}, {.create_graph = true})[0];
        return slope.square().sum() + table.sum();
      },
      [&](const Tensor& table, bool sparse) {
        std::ignore = table.register_hook([](const Tensor& grad) { return grad + 1; });
        return lookup(table, sparse);
      }};
  for (const auto& loss : losses) {
    const TwinTables tables;
    tables.look_up(tensor({3}));
    tables.backward(loss);
    tables.look_up(tensor({4}));
    EXPECT_FALSE(has_sparse_grad(tables.sparse));
    EXPECT_THAT(tables.sparse.grad(), IsNear(tables.dense.grad(), 1e-4));
  }
}

TEST(SparseGradient, StaysSparseUnderActivationCheckpointing) {
  const TwinTables tables;
  tables.backward([](const Tensor& table, bool sparse) {
    const auto scaled = [=](const Tensor& x) {
      return embedding(tensor({2, 6}), table, {.sparse = sparse}).square() * x;
    };
    return checkpoint(scaled, ones({4})).sum();
  });
  EXPECT_TRUE(has_sparse_grad(tables.sparse));
  EXPECT_THAT(tables.sparse.grad(), IsNear(tables.dense.grad(), 1e-5));
}

TEST(SparseGradient, OfAFailedBackwardIsTakenBack) {
  const Tensor table = zeros({3, 1}, {.requires_grad = true});
  const Tensor early = ones({}, {.requires_grad = true}) * 2;
  std::ignore =
      early.register_hook([](const Tensor&) -> Tensor { throw std::runtime_error("hook"); });
  const Tensor loss = embedding(tensor({1}), table, {.sparse = true}).sum() + early;
  EXPECT_THROW(loss.backward(), std::runtime_error);
  EXPECT_FALSE(table.grad().defined());
  EXPECT_FAILS(optim::SGD({table}).step(), Autograd, "incomplete");
}

template <class Kind, class Options>
void expect_dense_results(const Options& options) {
  const TwinTables tables;
  Kind by_rows({tables.sparse}, options);
  Kind whole({tables.dense}, options);
  for (const int64_t count : {5, 0, 3, 6}) {
    by_rows.zero_grad(count == 3);
    whole.zero_grad(count == 3);
    tables.look_up(randint(0, 9, {count}));
    EXPECT_THAT(optim::clip_grad_norm_({tables.sparse}, 5),
                IsNear(optim::clip_grad_norm_({tables.dense}, 5), 1e-4));
    by_rows.step();
    whole.step();
  }
  EXPECT_THAT(tables.sparse, IsNear(tables.dense, 1e-5));
}

TEST(SparseStep, GivesTheResultsOfTheDenseGradient) {
  expect_dense_results<optim::SGD>(optim::SGDOptions{.lr = 0.1});
  expect_dense_results<optim::SGD>(optim::SGDOptions{.lr = 0.1, .momentum = 0.9});
  expect_dense_results<optim::SGD>(optim::SGDOptions{.lr = 0.1, .weight_decay = 0.1});
  expect_dense_results<optim::Adagrad>(optim::AdagradOptions{.lr = 0.1, .lr_decay = 0.5});
  expect_dense_results<optim::Adam>(optim::AdamOptions{.lr = 0.1});
}

TEST(SparseAdam, MovesOnlyTheRowsThatWereLookedUp) {
  nn::Embedding layer(3, 1, {.sparse = true});
  layer.weight.detach().zero_();
  optim::SparseAdam adam(layer.parameters(), {.lr = 1, .betas = {0, 0}});
  for (const int64_t row : {0, 2}) {
    adam.zero_grad();
    layer(tensor({row})).sum().backward();
    // The cast makes the second gradient dense.
    if (row == 2) layer.to(DType::Float64);
    adam.step();
  }
  EXPECT_THAT(layer.weight, HasValues({-1, 0, -1}, 1e-6));
  EXPECT_THAT(adam.state_dict().at("state.0.exp_avg"), HasValues({1, 0, 1}));

  const Tensor scaled = zeros({2, 1}, {.requires_grad = true});
  add_ones_to_rows(scaled * 2, tensor({1}));
  optim::SparseAdam({scaled}, {.lr = 1}).step();
  EXPECT_THAT(scaled, HasValues({0, -1}, 1e-6));

  const Tensor bias = ones({2}, {.requires_grad = true});
  bias.sum().backward();
  EXPECT_FAILS(optim::SparseAdam({bias}).step(), Shape, "parameter 0 is [2]: give that to Adam");
}

TEST(SparseStep, KeepsSmallUpdatesInMasterWeights) {
  const Tensor table = ones({2, 1}, {.dtype = DType::BFloat16, .requires_grad = true});
  optim::SGD sgd({table}, {.lr = 0x1p-11});
  add_ones_to_rows(table, tensor({1}));
  for (int step = 0; step < 8; ++step) sgd.step();
  EXPECT_THAT(table, HasValues({1, 1 - 0x1p-8}));
}

TEST(SparseStep, IsDenseInAGraph) {
  if (test_device().is_cpu()) GTEST_SKIP() << "the CPU has no graphs";
  const Tensor table = zeros({3, 1}, {.requires_grad = true});
  const Tensor indices = tensor({0});
  optim::SGD sgd({table}, {.lr = 1});
  const auto step = [&] {
    sgd.zero_grad(false);
    add_ones_to_rows(table, indices);
    sgd.step();
  };
  step();
  Graph graph(test_device(), step);
  for (const int64_t row : {1, 2}) {
    indices.fill_(row);
    graph.replay();
  }
  EXPECT_THAT(table, HasValues({-1, -1, -1}));
}

/// The most memory that a step takes, beyond what is held between steps.
template <class Kind>
int64_t memory_of_a_step(int64_t rows, DType dtype) {
  nn::EmbeddingBag bags(rows, 8, {.max_norm = 1, .dtype = dtype, .sparse = true});
  Kind optimizer(bags.parameters());
  optim::GradScaler scaler;
  const Tensor indices = arange(12).view({3, 4});
  const auto step = [&](bool set_to_none) {
    optimizer.zero_grad(set_to_none);
    scaler.scale(bags(indices).sum()).backward();
    embedding(indices, bags.weight, {.scale_grad_by_freq = true, .sparse = true}).sum().backward();
    scaler.unscale_(optimizer);
    optim::clip_grad_norm_(bags.parameters(), 1);
    optim::clip_grad_value_(bags.parameters(), 1);
    scaler.step(optimizer);
    scaler.update();
  };
  step(true);
  const int64_t held = memory_stats(test_device()).allocated_bytes;
  reset_peak_memory_stats(test_device());
  step(true);
  step(false);
  EXPECT_TRUE(has_sparse_grad(bags.weight));
  return memory_stats(test_device()).peak_allocated_bytes - held;
}

TEST(SparseStep, TakesNoMemoryThatGrowsWithTheTable) {
  // This is less than one byte for each row.
  constexpr int64_t kRows = 100'000;
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    EXPECT_LT(memory_of_a_step<optim::SGD>(kRows, dtype), kRows);
    EXPECT_LT(memory_of_a_step<optim::Adagrad>(kRows, dtype), kRows);
    EXPECT_LT(memory_of_a_step<optim::SparseAdam>(kRows, dtype), kRows);
  }
}

}  // namespace
}  // namespace wick
