#include "support/testing.hpp"

namespace wick {
namespace {

/// The copy must have the original's names and values, and none of its memory.
void expect_separate_copy(const nn::Module& original, const nn::Module& copy) {
  const StateDict theirs = original.state_dict();
  ASSERT_EQ(copy.state_dict().size(), theirs.size());
  for (const auto& [name, tensor] : copy.state_dict()) {
    EXPECT_THAT(tensor, IsNear(theirs.at(name))) << name;
    EXPECT_FALSE(tensor.is_alias_of(theirs.at(name))) << name;
  }
}

struct GainedLinear : nn::Layer {
  void members(nn::Members& member) override {
    member("linear", linear);
    member("gain", gain);
  }
  Tensor forward(const Tensor& x) const override { return gain * linear(x); }

  nn::Linear linear{2, 2};
  Tensor gain = full({}, 3.0, {.requires_grad = true});
};

TEST(DeepCopy, TrainingTheCopyLeavesTheOriginal) {
  const nn::Sequential model{nn::Linear(3, 4), nn::BatchNorm1d(4), nn::Sequential{nn::PReLU()}};
  const nn::Sequential before = nn::deep_copy(model);
  const nn::Sequential copy = nn::deep_copy(model);
  optim::SGD optimizer(copy.parameters(), {.lr = 1});
  copy(randn({5, 3})).sum().backward();
  optimizer.step();
  expect_separate_copy(model, before);
  EXPECT_FALSE(model.get_parameter("0.weight").grad().defined());
  EXPECT_THAT(copy.get_parameter("1.bias"), testing::Not(IsNear(model.get_parameter("1.bias"))));
}

TEST(DeepCopy, TiedWeightsAndSharedLayersStaySo) {
  nn::Sequential model{nn::Embedding(5, 3), nn::Linear(3, 5)};
  model.set_parameter("1.weight", model.get_parameter("0.weight"));
  const auto shared = std::make_shared<nn::Linear>(5, 5);
  model.push_back(shared);
  model.push_back(shared);
  const nn::Sequential copy = nn::deep_copy(model);
  expect_separate_copy(model, copy);
  EXPECT_TRUE(copy.get_parameter("0.weight").is_same(copy.get_parameter("1.weight")));
  EXPECT_EQ(&copy[2], &copy[3]);
}

TEST(DeepCopy, ItKeepsModesAndFrozenWeightsButNoGradients) {
  nn::Sequential model{nn::Linear(2, 2), nn::Dropout(), nn::Linear(2, 2)};
  model[1].eval();
  model[2].requires_grad_(false);
  model(ones({2})).sum().backward();
  const nn::Sequential copy = nn::deep_copy(model);
  EXPECT_TRUE(copy[0].training() && !copy[1].training());
  EXPECT_EQ(copy.count_parameters().frozen, 6);
  EXPECT_FALSE(copy.get_parameter("0.weight").grad().defined());
}

TEST(DeepCopy, HooksAreCopiedAndThenIndependent) {
  nn::Identity layer;
  const auto doubling = [](const nn::Module&, const std::vector<Tensor>& inputs) {
    return std::vector{2 * inputs[0]};
  };
  const HookHandle hook = layer.register_forward_pre_hook(doubling);
  nn::Identity copy = nn::deep_copy(layer);
  copy.register_forward_pre_hook(doubling);
  EXPECT_THAT(layer(ones({})), HasValues({2}));
  hook.remove();
  EXPECT_THAT(copy(ones({})), HasValues({4}));
}

TEST(DeepCopy, NormsAdaptersAndQuantizedWeightsAreCopied) {
  nn::Sequential model{nn::Linear(4, 4), nn::Linear(4, 4), nn::Linear(4, 4), nn::Linear(4, 4)};
  nn::weight_norm(model[0]);
  nn::spectral_norm(model[1]);
  nn::add_lora(model[2], {.r = 2});
  model[3].quantize();
  nn::Sequential copy = nn::deep_copy(model);
  expect_separate_copy(model, copy);
  const Tensor x = randn({2, 4});
  EXPECT_THAT(copy(x), IsNear(model(x)));
  nn::remove_parametrizations(copy);
  EXPECT_TRUE(model.state_dict().contains("0.parametrizations.weight.original0"));
}

TEST(DeepCopy, CompositeLayersAndContainersAreCopied) {
  const nn::Transformer transformer({.d_model = 4, .nhead = 2, .dim_feedforward = 4});
  expect_separate_copy(transformer, nn::deep_copy(transformer));
  const nn::LSTM lstm(2, 3, {.num_layers = 2, .bidirectional = true});
  expect_separate_copy(lstm, nn::deep_copy(lstm));
  const nn::CrossEntropyLoss loss({.weight = ones({3})});
  expect_separate_copy(loss, nn::deep_copy(loss));
  nn::ModuleList<GainedLinear> list;
  list.push_back(GainedLinear());
  expect_separate_copy(list, nn::deep_copy(list));
}

TEST(DeepCopy, AClassBehindAPointerMustBeRegistered) {
  struct Unregistered : GainedLinear {};
  const nn::Sequential model{Unregistered()};
  EXPECT_FAILS(nn::deep_copy(model), Value, "call nn::register_copy<Unregistered>() first");
  nn::register_copy<Unregistered>();
  expect_separate_copy(model, nn::deep_copy(model));
  const std::shared_ptr<nn::Layer> pointer = std::make_shared<Unregistered>();
  expect_separate_copy(*pointer, *nn::deep_copy(pointer));
  const Unregistered derived;
  EXPECT_FAILS(nn::deep_copy<GainedLinear>(derived), Value, "given as one of its bases");
}

TEST(DeepCopy, WhatWouldStaySharedIsAnError) {
  struct Pointing : nn::Module {
    void members(nn::Members& member) override { member("inner", *inner); }
    std::shared_ptr<nn::Linear> inner = std::make_shared<nn::Linear>(1, 1);
  };
  EXPECT_FAILS(nn::deep_copy(Pointing()), Value, R"(would share "inner")");
  struct Forgetful : nn::Module {
    nn::Linear unlisted{1, 1};
  };
  EXPECT_FAILS(nn::deep_copy(Forgetful()), Value, "a Linear that `members` does not list");
  GainedLinear computed;
  computed.gain = computed.gain * 2;
  EXPECT_FAILS(nn::deep_copy(computed), Autograd, R"("gain" has a history)");
}

TEST(DeepCopy, APlainCopyIsUsableOnlyOnceItsOriginalIsGone) {
  std::optional<GainedLinear> original(std::in_place);
  const Tensor expected = (*original)(ones({2}));
  const GainedLinear plain = *original;
  EXPECT_FAILS(plain(ones({2})), Value, "use nn::deep_copy");
  EXPECT_FAILS(plain.parameters(), Value, "plain copy");
  original.reset();
  EXPECT_THAT(plain(ones({2})), IsNear(expected));
}

}  // namespace
}  // namespace wick
