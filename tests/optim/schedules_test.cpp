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

class Schedule : public testing::Test {
 protected:
  /// One group's rate now, and after each of the next steps.
  Tensor rates(optim::LRScheduler schedule, int count, std::size_t group = 0) {
    std::vector<double> all{optimizer.lr(group)};
    while (std::ssize(all) < count) {
      schedule.step();
      all.push_back(optimizer.lr(group));
    }
    return tensor(all);
  }

  optim::SGD optimizer{{variable({1})}, {.lr = 8}};
};

TEST_F(Schedule, StepsDownAtEqualIntervals) {
  EXPECT_THAT(rates(optim::StepLR(optimizer, 2, {0.5}), 5), HasValues({8, 8, 4, 4, 2}));
}

TEST_F(Schedule, ARepeatedMilestoneCountsTwice) {
  EXPECT_THAT(rates(optim::MultiStepLR(optimizer, {3, 1, 3}, {0.5}), 5),
              HasValues({8, 4, 4, 1, 1}));
}

TEST_F(Schedule, APolynomialEndsAtZero) {
  EXPECT_THAT(rates(optim::PolynomialLR(optimizer, {4, 2}), 6),
              HasValues({8, 4.5, 2, 0.5, 0, 0}, 1e-14));
}

TEST_F(Schedule, ACosineRisesAgainAfterItsTrough) {
  EXPECT_THAT(rates(optim::CosineAnnealingLR(optimizer, 3, {4}), 8),
              HasValues({8, 7, 5, 4, 5, 7, 8, 7}, 1e-14));
}

TEST_F(Schedule, RestartsGrowLonger) {
  EXPECT_THAT(rates(optim::CosineAnnealingWarmRestarts(optimizer, 1, {.T_mult = 3}), 5),
              HasValues({8, 8, 6, 2, 8}, 1e-14));
}

TEST_F(Schedule, CyclesHalveAndMoveTheMomentumAgainstTheRate) {
  optimizer.add_param_group({variable({1})});
  const optim::CyclicLR schedule(optimizer, 1, {2, 9},
                                 {.step_size_up = 2,
                                  .step_size_down = 1,
                                  .mode = optim::CyclicMode::Triangular2,
                                  .base_momentum = 0.25,
                                  .max_momentum = 0.75});
  EXPECT_THAT(rates(schedule, 6, 1), HasValues({1, 5, 9, 1, 3, 5}));
  EXPECT_EQ(optimizer.lr(0), 1.5);
  EXPECT_EQ(optimizer.param_groups()[1].options.momentum, 0.5);
}

TEST_F(Schedule, ALambdaScalesEachGroupsInitialRate) {
  optimizer.add_param_group({variable({1})}, {.lr = 2});
  EXPECT_THAT(rates(optim::LambdaLR(optimizer, [](int64_t step) { return step + 1; }), 3, 1),
              HasValues({2, 4, 6}));
  EXPECT_EQ(optimizer.lr(0), 24);
}

TEST_F(Schedule, ASequenceStartsEachPartFromTheInitialRate) {
  const optim::SequentialLR schedule(
      optimizer,
      {optim::ConstantLR(optimizer, {0, 1}), optim::LinearLR(optimizer, {0.25, 0.75, 2}),
       optim::ExponentialLR(optimizer, 0.5)},
      {2, 6});
  EXPECT_THAT(rates(schedule, 8), HasValues({0, 8, 2, 4, 6, 6, 8, 4}));
}

TEST_F(Schedule, AChainMultipliesItsParts) {
  const optim::ChainedScheduler schedule(
      optimizer, {optim::ConstantLR(optimizer, {0.25, 2}),
                  optim::MultiplicativeLR(optimizer, [](int64_t step) { return step; })});
  EXPECT_THAT(rates(schedule, 4), HasValues({2, 2, 16, 48}));
}

TEST_F(Schedule, ARuleOfYourOwnJoinsASequence) {
  const optim::LRScheduler own(optimizer, "Countdown", [](const optim::LRScheduler::Query& query) {
    return optim::LRScheduler::Rates{query.lr - 1, 0.5};
  });
  EXPECT_THAT(rates(optim::SequentialLR(optimizer, {own, own}, {2}), 4), HasValues({7, 6, 7, 6}));
  EXPECT_EQ(optimizer.param_groups()[0].options.momentum, 0.5);
}

TEST_F(Schedule, APlateauWaitsCoolsDownAndKeepsToItsFloor) {
  optim::ReduceLROnPlateau schedule(optimizer,
                                    {.factor = 0.5, .patience = 1, .cooldown = 1, .min_lr = 3});
  std::vector<double> all;
  for (const double loss : {2.0, 2.0, 1.0, 1.0, kNaN, 1.0, 1.0, 1.0}) {
    schedule.step(loss);
    all.push_back(optimizer.lr());
  }
  EXPECT_THAT(all, ElementsAre(8, 8, 8, 8, 4, 4, 4, 3));
}

TEST_F(Schedule, AStepThatFailsInOneGroupChangesNone) {
  optimizer.add_param_group({variable({1})});
  optim::LambdaLR schedule(optimizer, {[](int64_t step) { return 1 + step; },
                                       [](int64_t step) { return 1 - 2 * step; }});
  EXPECT_FAILS(schedule.step(), Value, "LambdaLR: lr must be in [0, inf), not -8");
  EXPECT_EQ(optimizer.lr(0), 8);
  EXPECT_EQ(schedule.steps(), 0);
}

TEST_F(Schedule, RefusesBadSettings) {
  optim::Adagrad other({variable({1})});
  const optim::StepLR part(optimizer, 1);
  EXPECT_FAILS(optim::StepLR(optimizer, 0), Value, "StepLR: step_size must be 1 or more, not 0");
  EXPECT_FAILS(optim::LinearLR(optimizer, {.start_factor = 0}), Value, "cannot be 0");
  EXPECT_FAILS(optim::OneCycleLR(optimizer, {1, 2}, 5), Value, "max_lr has 2 values for 1 groups");
  EXPECT_FAILS(optim::CyclicLR(other, 0, 1), Value, "turn cycle_momentum off");
  EXPECT_FAILS(optim::LambdaLR(optimizer, optim::StepFunction()), Value, "lr_lambda is empty");
  EXPECT_FAILS(optim::SequentialLR(optimizer, {part, part}, {}), Value, "need 1 milestones, not 0");
  EXPECT_FAILS(optim::SequentialLR(optimizer, {part, part, part}, {2, 1}), Value, "in order");
  EXPECT_FAILS(optim::ChainedScheduler(other, {part}), Value, "belongs to another optimizer");
  EXPECT_FAILS(optim::ReduceLROnPlateau(optimizer, {.factor = 1}), Value, "must be in [0, 1)");
  EXPECT_EQ(optimizer.lr(), 8);
}

TEST_F(Schedule, FollowsAnOptimizerThatMovesAndRefusesOneThatIsGone) {
  optim::SGD first({variable({1})}, {.lr = 8});
  optim::ExponentialLR schedule(first, 0.5);
  optim::ReduceLROnPlateau plateau(first);
  {
    const optim::SGD moved = std::move(first);
    schedule.step();
    EXPECT_EQ(moved.lr(), 4);
  }
  EXPECT_FAILS(schedule.step(), Value, "optimizer has been destroyed");
  EXPECT_FAILS(plateau.step(1), Value, "optimizer has been destroyed");
}

}  // namespace
}  // namespace wick
