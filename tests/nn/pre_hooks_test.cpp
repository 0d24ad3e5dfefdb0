#include "support/testing.hpp"

namespace wick {
namespace {

/// A hook that adds `amount` to the first input, and keeps the others.
nn::ForwardPreHook shifting_by(double amount) {
  return [=](const nn::Module&, const std::vector<Tensor>& inputs) {
    std::vector<Tensor> replacements(inputs.size());
    replacements[0] = inputs[0] + amount;
    return replacements;
  };
}

TEST(PreHooks, TheyRunInOrderAndTheLaterHookSeesTheirInputs) {
  nn::ReLU layer;
  const HookHandle first = layer.register_forward_pre_hook(shifting_by(1));
  layer.register_forward_pre_hook([](const nn::Module&, const std::vector<Tensor>& inputs) {
    return std::vector{inputs[0] * 10};
  });
  Tensor seen;
  layer.register_forward_hook([&](const auto&, const std::vector<Tensor>& inputs, const auto&) {
    seen = inputs[0];
    return Tensor();
  });
  EXPECT_THAT(layer(tensor({-2.0, 1.0})), HasValues({0, 20}));
  EXPECT_THAT(seen, HasValues({-10, 20}));
  first.remove();
  EXPECT_THAT(layer(tensor({1.0})), HasValues({10}));
}

TEST(PreHooks, NoFusionSkipsOne) {
  for (const bool trains : {false, true}) {
    for (int64_t hooked = 0; hooked < 7; ++hooked) {
      nn::Sequential model{nn::Conv2d(1, 2, 1), nn::BatchNorm2d(2), nn::ReLU(),
                           nn::MaxPool2d(2),    nn::Linear(2, 2),   nn::GELU(),
                           nn::Linear(2, 2)};
      model.train(trains);
      const GradMode mode(trains);
      const Tensor x = randn({2, 1, 4, 4});
      Tensor expected = x;
      for (int64_t i = 0; i < 7; ++i) expected = model[i](i == hooked ? expected + 1 : expected);
      int calls = 0;
      model[hooked].register_forward_pre_hook([&](const auto& layer, const auto& inputs) {
        ++calls;
        return shifting_by(1)(layer, inputs);
      });
      EXPECT_THAT(model(x), IsNear(expected, 1e-4)) << hooked;
      EXPECT_EQ(calls, 1) << hooked;
    }
  }
}

TEST(PreHooks, ATransformerLayerRunsThoseOfItsParts) {
  for (const char* name : {"self_attn", "linear1", "linear2", "dropout1", "dropout2", "norm2"}) {
    nn::TransformerEncoderLayer layer(4, 2, {.dim_feedforward = 4});
    layer.eval();
    int calls = 0;
    layer.get_submodule(name).register_forward_pre_hook([&](const auto&, const auto&) {
      ++calls;
      return std::vector<Tensor>();
    });
    (void)layer(randn({3, 4}));
    EXPECT_EQ(calls, 1) << name;
  }
}

TEST(PreHooks, LayersOfSeveralInputsHaveThem) {
  nn::MSELoss loss;
  loss.register_forward_pre_hook(shifting_by(3));
  EXPECT_THAT(loss(ones({2}), ones({2})), HasValues({9}));
  const Tensor x = randn({3, 2});
  nn::LSTM lstm(2, 2);
  const Tensor last = lstm(x + 1).c_n;
  lstm.register_forward_pre_hook(shifting_by(1));
  EXPECT_THAT(lstm(x).c_n, IsNear(last));
  nn::GRUCell cell(2, 2);
  const Tensor next = cell(x + 1);
  cell.register_forward_pre_hook(shifting_by(1));
  EXPECT_THAT(cell(x), IsNear(next));
}

TEST(PreHooks, AWrongCountAndAnEmptyHookAreErrors) {
  nn::ReLU layer;
  EXPECT_FAILS(layer.register_forward_pre_hook({}), Value, "the hook is empty");
  layer.register_forward_pre_hook([](const auto&, const auto&) { return std::vector<Tensor>(2); });
  EXPECT_FAILS(layer(ones({1})), Value, "returned 2 tensors for 1 inputs");
}

}  // namespace
}  // namespace wick
