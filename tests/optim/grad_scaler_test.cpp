#include "support/testing.hpp"

namespace wick {
namespace {

/// A step on the loss `weight * slope`, replayed from a graph where the device has them.
class Scaled {
 public:
  explicit Scaled(const optim::GradScalerOptions& options) : scaler(options) {
    if (!test_device().is_cpu()) graph_.emplace(test_device(), [&] { step(); });
  }

  void step_with(double slope) {
    slope_.fill_(slope);
    graph_ ? graph_->replay() : step();
  }

  Tensor weight = zeros({1}, {.requires_grad = true});
  optim::AdamW optimizer{{weight}, {.lr = 1, .betas = {0.5, 0.5}, .eps = 1, .weight_decay = 0}};
  optim::GradScaler scaler;

 private:
  void step() {
    optimizer.zero_grad();
    scaler.scale(weight * slope_).backward();
    scaler.step(optimizer);
    scaler.update();
  }

  Tensor slope_ = zeros({1});
  std::optional<Graph> graph_;
};

TEST(GradScaler, SkipsAStepThatOverflowsAndFindsItsLevel) {
  Scaled run({.init_scale = 8, .growth_interval = 2});
  std::vector<double> scales;
  for (const double slope : {kInf, 1.0, kNaN, 1.0, 1.0, 1.0}) {
    run.step_with(slope);
    scales.push_back(run.scaler.get_scale());
  }
  EXPECT_THAT(scales, ElementsAre(4, 4, 2, 2, 4, 4));
  // With a constant gradient of 1, each step is lr / (1 + eps), but only if the skipped ones were
  // not counted in the corrections.
  EXPECT_THAT(run.weight, HasValues({-2}, 1e-6));
  EXPECT_EQ(run.scaler.get_state().growth_tracker, 1);
}

TEST(GradScaler, NeverGrowsToInfinityAndTakesAState) {
  Scaled run({.growth_interval = 5});
  run.scaler.set_state({0x1p127, 4});
  run.step_with(0x1p-10);
  EXPECT_EQ(run.scaler.get_scale(), 0x1p127);
  EXPECT_EQ(run.scaler.get_state().growth_tracker, 0);
}

TEST(GradScaler, SavesAGradientThatFloat16WouldLose) {
  for (const bool enabled : {false, true}) {
    const Tensor weight = ones({1, 1}, {.requires_grad = true});
    optim::SGD optimizer({weight}, {.lr = 0});
    optim::GradScaler scaler({.enabled = enabled});
    const Autocast guard(test_device().type(), {DType::Float16});
    scaler.scale(weight.mm(ones({1, 1})).to(DType::Float32) * 0x1p-30).backward();
    scaler.unscale_(optimizer);
    scaler.step(optimizer);
    scaler.update();
    EXPECT_THAT(weight.grad(), HasValues({enabled ? 0x1p-30 : 0}));
  }
}

class Descent : public optim::Optimizer {
 public:
  explicit Descent(const Tensor& parameter) : Optimizer({parameter}, {.lr = 1}) {}

 private:
  void update(std::size_t /*index*/, const Tensor& parameter, const Tensor& grad,
              const optim::ParamGroupOptions& options) override {
    parameter.sub_(*options.lr * grad);
  }
};

TEST(GradScaler, GuardsAnOptimizerOfYourOwn) {
  const Tensor weight = zeros({1}, {.requires_grad = true});
  Descent optimizer(weight);
  optim::GradScaler scaler;
  for (const double slope : {kInf, 3.0}) {
    optimizer.zero_grad();
    scaler.scale(weight * slope).backward();
    scaler.step(optimizer);
    scaler.update();
  }
  EXPECT_THAT(weight, HasValues({-3}));
  if (test_device().is_cpu()) return;
  EXPECT_FAILS(Graph(test_device(), [&] { optimizer.step(); }), Device, "are on the host");
}

TEST(Optimizer, OneOfYourOwnHasGroupsAndAState) {
  const Tensor second = zeros({1}, {.requires_grad = true});
  Descent optimizer(variable({1}));
  optimizer.add_param_group({second}, {.lr = 4});
  const StateDict state = optimizer.state_dict();
  optimizer.set_lr(0);
  optimizer.load_state_dict(state);
  second.backward();
  optimizer.step();
  EXPECT_THAT(second, HasValues({-4}));
}

TEST(GradScaler, RefusesCallsOutOfOrderAndBadSettings) {
  const Tensor weight = zeros({1}, {.requires_grad = true});
  optim::SGD optimizer({weight});
  optim::GradScaler scaler;
  EXPECT_FAILS(scaler.update(), Value, "update: no optimizer has stepped");
  scaler.scale(weight).backward();
  scaler.step(optimizer);
  EXPECT_FAILS(scaler.unscale_(optimizer), Value, "unscaled already");
  EXPECT_FAILS(scaler.step(optimizer), Value, "this optimizer has stepped");

  const Tensor half = zeros({1}, {.dtype = DType::Float16, .requires_grad = true});
  half.backward();
  optim::SGD other({half});
  EXPECT_FAILS(scaler.step(other), DType, "keep the parameters in float32");
  EXPECT_FAILS(optim::GradScaler({.init_scale = 1e39}), Value, "finite in float32");
  EXPECT_FAILS(optim::GradScaler({.backoff_factor = 1}), Value, "between 0 and 1");
  EXPECT_FAILS(optim::GradScaler({.growth_interval = 0}), Value, "must be positive");
}

}  // namespace
}  // namespace wick
