#include "support/sim.hpp"

namespace wick {
namespace {

TEST(Optimizer, SkipsWhatHasNoGradientAndZeroesOnRequest) {
  const Tensor used = ones({1}, {.dtype = DType::BFloat16, .requires_grad = true});
  const Tensor idle = ones({1}, {.requires_grad = true});
  optim::SGD optimizer({used, idle}, {.lr = 0.25, .weight_decay = 1});
  (2 * used).backward();
  optimizer.step();
  EXPECT_THAT(cat({used, idle}), HasValues({0.25, 1}));
  optimizer.zero_grad(false);
  EXPECT_THAT(used.grad(), HasValues({0}));
  optimizer.zero_grad();
  EXPECT_FALSE(used.grad().defined());
}

TEST(Optimizer, AStepInvalidatesGraphsAndPacks) {
  const nn::Linear layer(4, 20, {.bias = false});
  optim::SGD optimizer(layer.parameters(), {.lr = 1});
  const Tensor x = ones({8, 4}, {.requires_grad = true});
  layer(x).sum().backward();
  const Tensor stale = layer(x);
  optimizer.step();
  EXPECT_THAT(layer(x), IsNear(stale - 32, 1e-5));
  EXPECT_FAILS(stale.sum().backward(), Autograd, "changed in place");
}

TEST(Optimizer, RefusesBadSettings) {
  const Tensor x = variable({1});
  EXPECT_FAILS(optim::SGD({}), Value, "there are no parameters");
  EXPECT_FAILS(optim::SGD({x, x}), Value, "parameter 1 comes twice");
  EXPECT_FAILS(optim::SGD({x * 2}), Autograd, "not a leaf");
  EXPECT_FAILS(optim::SGD({x}, {.lr = -1}), Value, "lr must be in");
  EXPECT_FAILS(optim::SGD({x}, {.nesterov = true}), Value, "nesterov needs a momentum");
  EXPECT_FAILS(optim::AdamW({x}, {.betas = {0.9, 1}}), Value,
               "AdamW: a beta must be in [0, 1), not 1");
}

TEST(Optimizer, AGroupHasItsOwnOptionsAndInheritsTheRest) {
  const Tensor first = ones({1}, {.requires_grad = true});
  const Tensor second = ones({1}, {.requires_grad = true});
  const Tensor third = ones({1}, {.requires_grad = true});
  optim::SGD optimizer({first}, {.lr = 0.25, .weight_decay = 1});
  optimizer.add_param_group({second}, {.weight_decay = 0});
  optimizer.add_param_group({});
  optimizer.add_param_group({third}, {.lr = 1, .maximize = true});
  (2 * (first + second + third)).backward();
  optimizer.step();
  EXPECT_THAT(cat(optimizer.parameters()), HasValues({0.25, 0.5, 2}));

  optimizer.set_lr(0, 3);
  EXPECT_EQ(optimizer.lr(1), 0.25);
  optimizer.set_lr(0.5);
  EXPECT_EQ(optimizer.lr(3), 0.5);
}

TEST(Optimizer, ABadGroupChangesNothing) {
  const Tensor x = variable({1});
  optim::Adagrad optimizer({x});
  EXPECT_FAILS(optimizer.add_param_group({variable({1}), x}), Value, "parameter 2 comes twice");
  EXPECT_FAILS(optimizer.add_param_group({variable({1})}, {.momentum = 0.9}), Value,
               "add_param_group: this optimizer has no option momentum");
  EXPECT_FAILS(optimizer.add_param_group({variable({1})}, {.eps = kNaN}), Value, "eps must be in");
  EXPECT_FAILS(optimizer.set_momentum(0.5), Value, "has no momentum");
  EXPECT_FAILS(optimizer.set_lr(1, 1), Index, "there is no group 1 among 1");
  EXPECT_EQ(optimizer.parameters().size(), 1);

  const optim::Adagrad moved = std::move(optimizer);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_FAILS(optimizer.step(), Value, "has been moved from");
}

TEST(Optimizer, AGraphReplaysEachGroupAtItsOwnRateAndSkipsOverflows) {
  if (test_device().is_cpu()) GTEST_SKIP() << "graphs need a GPU";
  const auto train = [](bool replayed) {
    const Tensor x = ones({3}, {.requires_grad = true});
    const Tensor y = ones({3}, {.requires_grad = true});
    const Tensor slope = ones({});
    optim::RMSprop optimizer({x}, {.momentum = 0.5, .centered = true});
    optimizer.add_param_group({y}, {.lr = 0.1, .momentum = 0});
    optim::ExponentialLR schedule(optimizer, 0.5);
    optim::GradScaler scaler;
    const auto step = [&] {
      optimizer.zero_grad();
      scaler.scale((x * y).sum() * slope).backward();
      scaler.unscale_(optimizer);
      optim::clip_grad_norm_(optimizer.parameters(), 1);
      scaler.step(optimizer);
      scaler.update();
    };
    std::optional<Graph> graph;
    if (replayed) graph.emplace(test_device(), step);
    for (const double value : {1.0, kInf, -2.0, 0.1}) {
      slope.fill_(value);
      graph ? graph->replay() : step();
      schedule.step();
    }
    EXPECT_THAT(optimizer.state_dict().at("state.1.step"), HasValues({3}));
    return cat({x, y});
  };
  EXPECT_THAT(train(true), IsNear(train(false)));
}

using SimOptimizer = SimTest;

TEST_F(SimOptimizer, AStepIsTwoLaunchesForEachGroupAndNeverWaits) {
  std::vector<Tensor> parameters;
  for (int i = 0; i < 20; ++i) parameters.push_back(variable({i + 1}));
  for (const Tensor& parameter : parameters) parameter.sum().backward();
  const auto check = [&](optim::Optimizer&& optimizer) {
    const auto clip_and_step = [&] {
      optim::clip_grad_norm_(parameters, 1);
      optim::clip_grad_value_(parameters, 1);
      optimizer.step();
    };
    // The first round makes the state, and the second fills the allocator's cache.
    for (int warm = 0; warm < 2; ++warm) {
      clip_and_step();
      synchronize(test_device());
    }
    EXPECT_EQ(waits_in(clip_and_step), 0);
    EXPECT_EQ(launches_in([&] { optimizer.step(); }), 2);
  };
  check(optim::Adam(parameters, {.amsgrad = true}));
  check(optim::RMSprop(parameters, {.momentum = 0.9, .centered = true}));
  check(optim::Adagrad(parameters));
  check(optim::NAdam(parameters));
}

}  // namespace
}  // namespace wick
