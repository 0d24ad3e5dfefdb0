// Changing a module while it runs.
#include <atomic>
#include <thread>

#include "support/testing.hpp"

namespace wick {
namespace {

constexpr int64_t kWidth = 256;

StateDict weights_of(double value) { return {{"weight", full({kWidth, kWidth}, value)}}; }

/// Two threads run the layer for as long as this lives.
class Callers {
 public:
  explicit Callers(const nn::Linear& layer) {
    for (std::jthread& thread : threads_) {
      thread = std::jthread([&](const std::stop_token& stop) {
        const NoGrad no_grad;
        const Tensor x = ones({16, kWidth});
        for (; !stop.stop_requested(); ++calls_) (void)layer.forward(x);
      });
    }
    while (calls_ < 4) std::this_thread::yield();
  }

 private:
  std::atomic<int> calls_ = 0;
  std::array<std::jthread, 2> threads_;
};

class RunningModule : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_device().is_cpu()) GTEST_SKIP() << "the callers compute on the CPU";
    layer.load_state_dict(weights_of(0));
  }

  void expect_weights(double value) const {
    const NoGrad no_grad;
    ASSERT_THAT(layer(ones({16, kWidth})), IsNear(full({16, kWidth}, value * kWidth)));
  }

  nn::Linear layer{kWidth, kWidth, {.bias = false}};
};

// The callers read half-written weights on purpose, which the thread sanitizer would report.
TEST_F(RunningModule, HasTheNewWeightsAfterALoad) {
  for (int round = 1; round <= 100 && !HasFailure(); ++round) {
    // A slow copy, from a transposed float64, gives the callers time to pack what is half written.
    const Tensor values = full({kWidth, kWidth}, round, {DType::Float64}).t();
    {
      const Callers callers(layer);
      layer.load_state_dict({{"weight", values}});
    }
    expect_weights(round);
  }
}

TEST_F(RunningModule, AdoptsTheNewWeightsOrRefusesThem) {
  int loaded = 0;
  {
    const Callers callers(layer);
    for (int round = 1; round <= 300; ++round) {
      try {
        layer.load_state_dict(weights_of(round), {.assign = true});
        loaded = round;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("the module is running"));
      }
    }
  }
  expect_weights(loaded);
}

TEST(Running, RefusesEveryReplacementOfATensorUntilTheCallHasEnded) {
  nn::Sequential model{nn::Linear(2, 2)};
  const StateDict state = nn::Sequential{nn::Linear(2, 2)}.state_dict();
  const Tensor before = model.get_parameter("0.weight").detach();
  const HookHandle hook = model[0].register_forward_hook([&](const auto&... /*seen*/) {
    EXPECT_FAILS(model.load_state_dict(state, {.assign = true}), Value, "the module is running");
    EXPECT_FAILS(model.to(DType::Float64), Value, "the module is running");
    EXPECT_FAILS(model.quantize(), Value, "the module is running");
    EXPECT_FAILS(model.set_parameter("0.weight", ones({2, 2})), Value, "the module is running");
    return Tensor();
  });
  (void)model(ones({2}));
  EXPECT_TRUE(model.get_parameter("0.weight").is_alias_of(before));
  hook.remove();
  model.load_state_dict(state, {.assign = true});
  EXPECT_TRUE(model.get_parameter("0.weight").is_alias_of(state.at("0.weight")));
}

TEST_F(RunningModule, KeepsAWeightThatIsTiedToAnotherFromBeingReplaced) {
  nn::Embedding other(kWidth, kWidth);
  layer.set_parameter("weight", other.weight);
  layer.register_forward_hook([&](const nn::Module&, const std::vector<Tensor>&, const Tensor&) {
    EXPECT_FAILS(other.to(DType::Float64), Value, "the module is running");
    return Tensor();
  });
  (void)layer(ones({1, kWidth}));
  EXPECT_EQ(layer.weight.dtype(), DType::Float32);
  other.to(DType::Float64);
  EXPECT_EQ(layer.weight.dtype(), DType::Float64);
}

}  // namespace
}  // namespace wick
