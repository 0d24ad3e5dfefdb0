#include "support/testing.hpp"

namespace wick {
namespace {

using Parameters = std::vector<Tensor>;
using Maker = std::function<std::unique_ptr<optim::Optimizer>(const Parameters&)>;

template <class Optimizer, class Options>
Maker maker(const Options& options) {
  return [=](const Parameters& x) { return std::make_unique<Optimizer>(x, options); };
}

/// Two groups, with a transposed parameter, and one that has no gradient at first.
struct Fit {
  explicit Fit(const Maker& make)
      : optimizer(make({weight, late})), schedule(with_bias(*optimizer), 5, {.eta_min = 1e-4}) {}

  optim::Optimizer& with_bias(optim::Optimizer& made) const {
    made.add_param_group({bias}, {.lr = 0.05});
    return made;
  }

  void train(int steps) {
    for (int i = 0; i < steps; ++i) {
      optimizer->zero_grad();
      const Tensor loss = (weight * arange(3) + bias).sin().sum();
      (schedule.steps() > 4 ? loss * late : loss).backward();
      optimizer->step();
      schedule.step();
    }
  }

  [[nodiscard]] StateDict weights() const { return {{"w", weight}, {"b", bias}, {"l", late}}; }
  [[nodiscard]] std::string bits() const { return bits_of(weight) + bits_of(bias) + bits_of(late); }

  Tensor weight = ones({3, 2}).t().requires_grad_();
  Tensor late = ones({}, {.requires_grad = true});
  Tensor bias = zeros({3}, {.dtype = DType::BFloat16, .requires_grad = true});
  std::unique_ptr<optim::Optimizer> optimizer;
  optim::CosineAnnealingLR schedule;
};

std::string bits_in(const StateDict& state) {
  std::string bits;
  for (const auto& [name, tensor] : state) bits += name + bits_of(tensor);
  return bits;
}

using OptimizerState = WithFolder;

TEST_F(OptimizerState, AResumedRunGivesTheSameBits) {
  for (const Maker& make :
       {maker<optim::SGD>(optim::SGDOptions{.lr = 0.1}),
        maker<optim::SGD>(optim::SGDOptions{.lr = 0.1, .momentum = 0.9, .dampening = 0.5}),
        maker<optim::Adam>(optim::AdamOptions{.betas = {0.9, 0.5}, .amsgrad = true}),
        maker<optim::AdamW>(optim::AdamWOptions{}), maker<optim::NAdam>(optim::NAdamOptions{}),
        maker<optim::RMSprop>(optim::RMSpropOptions{.momentum = 0.5, .centered = true}),
        maker<optim::Adagrad>(
            optim::AdagradOptions{.lr_decay = 1, .initial_accumulator_value = 2})}) {
    Fit whole(make);
    whole.train(3);
    save(whole.weights(), folder / "weights");
    save(whole.optimizer->state_dict(), folder / "optimizer");
    save(whole.schedule.state_dict(), folder / "schedule");
    whole.train(6);

    // The second has gone further than the state, and must forget that.
    for (const int steps_before : {0, 7}) {
      Fit resumed(make);
      resumed.train(steps_before);
      for (const auto& [name, values] : load(folder / "weights"))
        resumed.weights().at(name).detach().copy_(values);
      resumed.optimizer->load_state_dict(load(folder / "optimizer"));
      resumed.schedule.load_state_dict(load(folder / "schedule"));
      resumed.train(6);
      EXPECT_EQ(resumed.bits(), whole.bits());
    }
  }
}

TEST_F(OptimizerState, AStateThatDoesNotFitChangesNothing) {
  const Maker adam = maker<optim::Adam>(optim::AdamOptions{});
  Fit source(adam);
  source.train(7);
  Fit target(adam);
  target.train(2);
  const std::string before = bits_in(target.optimizer->state_dict());
  const auto load_with = [&](const std::string& name, const Tensor& entry) {
    StateDict state = source.optimizer->state_dict();
    entry.defined() ? state.set(name, entry) : void(state.erase(name));
    target.optimizer->load_state_dict(state);
  };
  EXPECT_FAILS(load_with("state.2.exp_avg", ones({4})), Shape,
               R"("state.2.exp_avg" is [4] in the state dict but [3] in the optimizer)");
  EXPECT_FAILS(load_with("state.2.exp_avg", arange(3)), DType, "is int64 in the state dict");
  EXPECT_FAILS(load_with("state.2.exp_avg_sq", {}), Value, R"(lacks "state.2.exp_avg_sq")");
  EXPECT_FAILS(load_with("state.2.step", tensor(-1)), Value, "which is no count");
  EXPECT_FAILS(load_with("state.3.step", tensor(1)), Value, R"(has no place for "state.3.step")");
  EXPECT_FAILS(load_with("param_groups.1.param_count", tensor(2)), Value,
               "group 1 has 2 parameters");
  EXPECT_FAILS(load_with("param_groups.1.eps", tensor(-1.0)), Value, "eps must be in");
  const Fit other(maker<optim::AdamW>(optim::AdamWOptions{}));
  EXPECT_FAILS(target.optimizer->load_state_dict(other.optimizer->state_dict()), Value,
               "decoupled_weight_decay");
  EXPECT_FAILS(target.schedule.load_state_dict(optim::StepLR(*source.optimizer, 1).state_dict()),
               Value, R"(lacks "CosineAnnealingLR.last_epoch")");
  EXPECT_EQ(bits_in(target.optimizer->state_dict()), before);
  EXPECT_EQ(target.schedule.steps(), 2);
}

TEST_F(OptimizerState, ASchedulesStateRestoresTheRateThatItsConstructorReplaced) {
  optim::SGD optimizer({variable({1})}, {.lr = 8});
  optim::LinearLR first(optimizer, {0.25, 1, 3});
  first.step();
  const StateDict state = first.state_dict();
  optim::LinearLR second(optimizer, {0.25, 1, 3});
  second.load_state_dict(state);
  EXPECT_EQ(optimizer.lr(), 4);
  second.step();
  EXPECT_EQ(optimizer.lr(), 6);
}

TEST_F(OptimizerState, APlateauRemembersItsBestAndItsPatience) {
  optim::SGD optimizer({variable({1})}, {.lr = 8});
  const optim::ReduceLROnPlateauOptions options{
      .mode = optim::PlateauMode::Max, .factor = 0.5, .patience = 1};
  optim::ReduceLROnPlateau first(optimizer, options);
  first.step(5);
  first.step(4);
  optim::ReduceLROnPlateau second(optimizer, options);
  second.load_state_dict(first.state_dict());
  second.step(4.5);
  EXPECT_EQ(optimizer.lr(), 4);
}

TEST_F(OptimizerState, AGraphGoesOnFromALoadedStateUnlessTheOptionsDiffer) {
  if (test_device().is_cpu()) GTEST_SKIP() << "graphs need a GPU";
  const Tensor weight = zeros({1}, {.requires_grad = true});
  weight.set_grad(ones({1}));
  optim::SGD optimizer({weight}, {.lr = 1, .momentum = 0.5});
  Graph graph(test_device(), [&] { optimizer.step(); });
  StateDict state = optimizer.state_dict();
  state.set("state.0.momentum_buffer", tensor({8.0}));
  optimizer.load_state_dict(state);
  graph.replay();
  EXPECT_THAT(weight, HasValues({-5}));
  state.set("param_groups.0.weight_decay", tensor(0.5));
  optimizer.load_state_dict(state);
  EXPECT_FAILS(graph.replay(), Value, "had other options when it was captured");
}

}  // namespace
}  // namespace wick
