#include "support/testing.hpp"

namespace wick {
namespace {

TEST(OneCycleLR, DrivesAdamWAsPyTorchsDoes) {
  const Tensor x = tensor({1.0, -2.0}, {.dtype = DType::Float64, .requires_grad = true});
  optim::AdamW optimizer({x});
  optim::OneCycleLR schedule(optimizer, 0.5, 10);
  std::vector<double> rates;
  for (int step = 0; step < 10; ++step) {
    optimizer.zero_grad();
    x.pow(4).sum().backward();
    optimizer.step();
    rates.push_back(optimizer.lr());
    schedule.step();
  }
  EXPECT_THAT(tensor(rates), HasValues({0.02, 0.26, 0.5, 0.475242316, 0.405872827, 0.305631011,
                                        0.194370989, 0.09412917303, 0.02475968399, 2e-06},
                                       1e-9));
  EXPECT_THAT(x, HasValues({-0.2611569256, -0.4161734169}, 1e-9));
  EXPECT_FAILS(schedule.step(), Value, "step 11 is beyond total_steps");
}

TEST(OneCycleLR, HasThreeLinearPhasesOnRequest) {
  optim::SGD optimizer({variable({1})});
  optim::OneCycleLR schedule(optimizer, 8, 8,
                             {.pct_start = 0.375,
                              .anneal_strategy = optim::AnnealStrategy::Linear,
                              .div_factor = 2,
                              .final_div_factor = 4,
                              .three_phase = true});
  for (const double rate : {4, 6, 8, 6, 4, 3, 2, 1}) {
    EXPECT_DOUBLE_EQ(optimizer.lr(), rate);
    schedule.step();
  }
}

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

}  // namespace
}  // namespace wick
