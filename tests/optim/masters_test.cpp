// Master weights. The expected values are arithmetic: SGD moves a weight by lr * grad at each step,
// and so does Adam under a constant gradient of 1.
#include "support/testing.hpp"

namespace wick {
namespace {

/// Far below the spacing of either half float at 1, and exact in float32.
constexpr double kRate = 1.0 / (1 << 14);

class PlainDescent : public optim::Optimizer {
 public:
  explicit PlainDescent(std::vector<Tensor> parameters)
      : Optimizer(std::move(parameters), {.lr = kRate}) {}

 private:
  void update(std::size_t /*index*/, const Tensor& parameter, const Tensor& grad,
              const optim::ParamGroupOptions& options) override {
    parameter.sub_(grad * *options.lr);
  }
};

Tensor weight_of(DType dtype, int64_t count = 2) {
  const Tensor weight = ones({count}, {.dtype = dtype, .requires_grad = true});
  weight.set_grad(ones_like(weight));
  return weight;
}

void take_steps(optim::Optimizer& optimizer, int count) {
  for (int i = 0; i < count; ++i) optimizer.step();
}

using Masters = WithFolder;

TEST_F(Masters, LetSmallUpdatesAddUpInHalfFloats) {
  for (const DType dtype : {DType::BFloat16, DType::Float16}) {
    const std::vector weights{weight_of(dtype), weight_of(dtype), weight_of(dtype)};
    optim::SGD sgd({weights[0]}, {.lr = kRate});
    optim::AdamW adam({weights[1]}, {.lr = kRate, .weight_decay = 0});
    PlainDescent own({weights[2]});
    take_steps(sgd, 128);
    take_steps(adam, 128);
    take_steps(own, 128);
    for (const Tensor& weight : weights) {
      EXPECT_EQ(weight.dtype(), dtype);
      EXPECT_THAT(weight, HasValues({1 - 128 * kRate, 1 - 128 * kRate}));
    }
  }
}

TEST_F(Masters, FollowAnyOtherWriteAndKeepWhatItLeavesAlone) {
  const Tensor weight = weight_of(DType::BFloat16);
  optim::SGD optimizer({weight}, {.lr = kRate});
  for (int i = 0; i < 128; ++i) {
    optimizer.step();
    weight.detach().clamp_(-2, 2);
    weight.detach().index_add_(0, tensor({0}), zeros({1}, {DType::BFloat16}));
    if (i == 63) weight.detach()[0].fill_(0.75);
  }
  EXPECT_THAT(weight, HasValues({0.75 - 64 * kRate, 1 - 128 * kRate}));
}

TEST_F(Masters, StartAgainFromAWeightThatIsReplacedByWhatItWas) {
  nn::ParameterList model{weight_of(DType::BFloat16)};
  optim::SGD optimizer(model.parameters(), {.lr = kRate});
  const Tensor weight = model.parameters()[0].detach();
  const std::vector<std::function<void()>> replacements{
      [&] { weight.fill_(1); }, [&] { weight.copy_(ones({2}, {.device = Device::cpu()})); },
      [&] { model.load_state_dict({{"0", ones({2})}}); }};
  for (const auto& replace : replacements) {
    take_steps(optimizer, 3);
    replace();
    optimizer.step();
    EXPECT_THAT(optimizer.state_dict().at("state.0.master"), HasValues({1 - kRate, 1 - kRate}));
  }
}

TEST_F(Masters, AreSavedAndLoadInEitherOrder) {
  for (const bool weights_first : {true, false}) {
    const auto build = [] {
      nn::ParameterList model{weight_of(DType::BFloat16, 1000)};
      optim::SGD optimizer(model.parameters(), {.lr = kRate});
      return std::pair(std::move(model), std::move(optimizer));
    };
    auto [model, optimizer] = build();
    take_steps(optimizer, 100);
    save_checkpoint(folder / "run", {{"model", model}, {"optimizer", optimizer}});

    auto [resumed, its_optimizer] = build();
    std::vector<CheckpointPart> parts{{"model", resumed}, {"optimizer", its_optimizer}};
    if (!weights_first) std::swap(parts[0], parts[1]);
    load_checkpoint(folder / "run", parts);
    its_optimizer.step();
    EXPECT_THAT(its_optimizer.state_dict().at("state.0.master"),
                IsNear(full({1000}, 1 - 101 * kRate)));
  }
}

TEST_F(Masters, ComeFromTheWeightsWhereAStateHasNone) {
  const Tensor weight = weight_of(DType::BFloat16);
  optim::SGD optimizer({weight}, {.lr = kRate, .momentum = 0.5});
  take_steps(optimizer, 3);
  StateDict state = optimizer.state_dict();
  ASSERT_TRUE(state.erase("state.0.master"));
  state.set("state.0.momentum_buffer", full({2}, 2, {DType::BFloat16}));
  optimizer.load_state_dict(state);
  optimizer.step();
  EXPECT_THAT(optimizer.state_dict().at("state.0.master"),
              HasValues({1 - 2 * kRate, 1 - 2 * kRate}));
}

TEST_F(Masters, EndWhenTheParameterIsCastToFloat32) {
  nn::ParameterList model{weight_of(DType::BFloat16, 100)};
  optim::SGD optimizer(model.parameters(), {.lr = 0.25});
  optimizer.step();
  save_checkpoint(folder / "run", {{"optimizer", optimizer}});
  model.to(DType::Float32);
  optimizer.step();
  load_checkpoint(folder / "run", {{"optimizer", optimizer}});
  EXPECT_THAT(model.parameters()[0], IsNear(full({100}, 0.5)));
  EXPECT_FALSE(optimizer.state_dict().contains("state.0.master"));
}

TEST_F(Masters, AreUpdatedAndRefreshedInAGraphsReplays) {
  if (test_device().is_cpu()) GTEST_SKIP() << "graphs need a GPU";
  const Tensor weight = weight_of(DType::BFloat16);
  optim::SGD optimizer({weight}, {.lr = kRate});
  Graph graph(test_device(), [&] { optimizer.step(); });
  for (int i = 0; i < 128; ++i) {
    graph.replay();
    if (i == 63) weight.detach()[0].fill_(0.75);
  }
  EXPECT_THAT(weight, HasValues({0.75 - 64 * kRate, 1 - 128 * kRate}));
}

}  // namespace
}  // namespace wick
