#include "support/testing.hpp"

namespace wick::distributed {
namespace {

nn::Sequential mlp(std::uint64_t seed) {
  manual_seed(seed);
  return nn::Sequential{nn::Linear(784, 256), nn::ReLU(), nn::Linear(256, 128), nn::ReLU(),
                        nn::Linear(128, 10)};
}

/// 20 steps over epochs of two whole batches and one of a single example, which most ranks lack.
void train(const nn::Sequential& model, bool shares,
           const std::function<void(const data::Batch&)>& backward) {
  const Generator draws(7);
  data::DataLoader loader(data::TensorDataset({rand({257, 784}, {.generator = draws}),
                                               randint(0, 10, {257}, {.generator = draws})}),
                          {.batch_size = 128,
                           .shuffle = true,
                           .generator = draws,
                           .rank = shares ? get_rank() : 0,
                           .world_size = shares ? get_world_size() : 1});
  optim::SGD optimizer(model.parameters(), {.lr = 0.01, .momentum = 0.9});
  for (int steps = 0; steps < 20;) {
    for (const data::Batch& batch : loader) {
      optimizer.zero_grad();
      backward(batch);
      optimizer.step();
      if (++steps == 20) break;
    }
  }
}

void expect_to_follow_one_process(const nn::Sequential& model) {
  const nn::Sequential alone = mlp(0);
  const Tensor first = alone.parameters().back().clone();
  train(alone, false,
        [&](const data::Batch& batch) { cross_entropy(alone(batch[0]), batch[1]).backward(); });
  EXPECT_GT((alone.parameters().back() - first).abs().max().item<double>(), 1e-2);
  for (const auto& [name, parameter] : model.named_parameters()) {
    EXPECT_THAT(parameter, IsNear(alone.get_parameter(name), 1e-5)) << name;
    EXPECT_TRUE(equal(all_gather(parameter)[0], parameter)) << name << " differs between ranks";
  }
}

TEST(DataParallel, FollowsOneProcessWithTheSameGlobalBatch) {
  const nn::Sequential model = mlp(get_rank());
  DistributedDataParallel parallel(model, {.bucket_cap_mb = 0.1});
  train(model, true, [&](const data::Batch& batch) {
    parallel.backward(cross_entropy(model(batch[0]), batch[1]), batch[1].size(0));
  });
  expect_to_follow_one_process(model);
}

TEST(DataParallel, AccumulatesOverPartsOfABatch) {
  const nn::Sequential model = mlp(get_rank());
  DistributedDataParallel parallel(model);
  train(model, true, [&](const data::Batch& batch) {
    const int64_t count = batch[1].size(0);
    const auto part = [&](int64_t first, int64_t end) {
      const auto rows = [&](const Tensor& x) { return x.narrow(0, first, end - first); };
      return cross_entropy(model(rows(batch[0])), rows(batch[1]), {.reduction = Reduction::Sum}) /
             count;
    };
    part(0, count / 3).backward();
    parallel.backward(part(count / 3, count), count);
  });
  expect_to_follow_one_process(model);
}

class Ranks : public testing::Test {
 protected:
  void SetUp() override {
    if (get_world_size() == 1) GTEST_SKIP() << "it takes two";
  }

  const double ranks = static_cast<double>(get_world_size());
};

TEST_F(Ranks, AParameterThatOnlySomeUseIsAveragedAndOneThatNoneUsesHasNoGradient) {
  nn::Sequential model{nn::Linear(1, 1), nn::Linear(1, 1), nn::Linear(1, 1)};
  DistributedDataParallel parallel(model, {.bucket_cap_mb = 1e-6});
  const Tensor x = tensor({2.0});
  parallel.backward(model[get_rank() == 1 ? 2 : 0](x).sum());
  EXPECT_THAT(model.get_parameter("0.weight").grad(), HasValues({2 * (ranks - 1) / ranks}, 1e-6));
  EXPECT_THAT(model.get_parameter("2.weight").grad(), HasValues({2 / ranks}, 1e-6));
  EXPECT_FALSE(model.get_parameter("1.weight").grad().defined());
}

TEST_F(Ranks, ItFollowsHooksCastsAndFreezing) {
  nn::Linear model(1, 1);
  DistributedDataParallel parallel(model);
  parallel.backward(model(ones({1})).sum());
  model.zero_grad();
  model.to(DType::Float16);
  model.bias.requires_grad_(false);
  (void)model.weight.register_hook([](const Tensor& grad) { return grad * 2; });
  // The sum of the weighted gradients is beyond float16, and their mean is not.
  parallel.backward(model(full({1}, 10'000, {DType::Float16})).sum(), 64);
  EXPECT_THAT(model.weight.grad(), HasValues({20'000}));
  EXPECT_FALSE(model.bias.grad().defined());
}

TEST_F(Ranks, BuffersComeFromRankZeroOnRequest) {
  const nn::BatchNorm1d norm(1);
  norm.running_mean.fill_(get_rank() + 5);
  const DistributedDataParallel parallel(norm);
  EXPECT_THAT(norm.running_mean, HasValues({5}));
  norm.running_mean.fill_(get_rank() + 7);
  parallel.broadcast_buffers();
  EXPECT_THAT(norm.running_mean, HasValues({7}));
}

TEST_F(Ranks, ModelsThatDifferAreAnErrorOnEachRank) {
  const nn::Linear wider(2, get_rank() == 1 ? 4 : 3);
  EXPECT_FAILS(DistributedDataParallel(wider), Value,
               R"(the models differ: rank 1 has "weight" as float32 [4, 2])");
  const nn::Linear shorter(2, 3, {.bias = get_rank() != 1});
  EXPECT_FAILS(DistributedDataParallel(shorter), Value,
               R"(rank 1 has nothing more, where rank 0 has "bias")");
}

TEST_F(Ranks, ABackwardThatFailsOnOneMovesNoWeightOnAny) {
  const nn::Linear model(1, 1);
  DistributedDataParallel parallel(model);
  optim::SGD optimizer(model.parameters(), {.lr = 1});
  const Tensor before = model.weight.detach().clone();
  const Tensor loss = model(ones({1})).sum();
  EXPECT_THROW(parallel.backward(get_rank() == 1 ? loss.detach() : loss), Error);
  try {
    optimizer.step();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::Autograd);
  }
  EXPECT_TRUE(equal(model.weight, before));
}

TEST_F(Ranks, ABackwardThatFailsOnOneFailsOnAllAndTheNextWorks) {
  const nn::Sequential model{nn::Linear(1, 1), nn::Linear(1, 1)};
  DistributedDataParallel parallel(model, {.bucket_cap_mb = 1e-6});
  const Tensor hidden = model[0](ones({1}));
  (void)hidden.register_hook([](const Tensor& grad) {
    if (get_rank() == 1) throw Error(ErrorKind::Value, "no luck");
    return grad;
  });
  EXPECT_FAILS(parallel.backward(model[1](hidden).sum()), Value, "no luck");
  EXPECT_FAILS(model.get_parameter("1.bias").grad(), Autograd, "a gradient is incomplete");
  for (const Tensor& parameter : model.parameters()) parameter.set_grad({});
  EXPECT_FAILS(parallel.backward(model(ones({1})).sum(), 0), Value, "every rank has a weight of 0");
  for (const Tensor& parameter : model.parameters()) parameter.set_grad({});
  EXPECT_FAILS(parallel.backward(model(ones({1})).sum(), get_rank() - 1.0), Value, "not negative");
  for (const Tensor& parameter : model.parameters()) parameter.set_grad({});
  parallel.backward(model(ones({1})).sum() * get_rank());
  EXPECT_THAT(model.get_parameter("1.bias").grad(), HasValues({(ranks - 1) / 2}, 1e-6));
}

}  // namespace
}  // namespace wick::distributed
