#include "support/testing.hpp"

namespace wick {
namespace {

class Parametrized : public WithFolder {
 protected:
  static nn::Linear linear_of(const Tensor& weight) {
    nn::Linear layer(weight.size(1), weight.size(0), {.bias = false});
    layer.weight = weight.clone().requires_grad_();
    return layer;
  }

  static std::vector<std::string> keys_of(const nn::Module& module) {
    std::vector<std::string> keys;
    for (const auto& entry : module.state_dict()) keys.push_back(entry.first);
    return keys;
  }

  /// Makes each effective weight differ from the tensor that its layer holds.
  static void stretch_magnitudes(const nn::Module& module) {
    for (const auto& [name, tensor] : module.state_dict()) {
      if (name.ends_with("original0")) tensor.mul_(3);
    }
  }

  static nn::Sequential network() {
    nn::Sequential model{nn::Linear(3, 4), nn::Tanh(), nn::Linear(4, 2)};
    nn::weight_norm(model, "0.weight");
    nn::spectral_norm(model, "2.weight");
    return model;
  }
};

TEST_F(Parametrized, WeightNormSplitsMagnitudeFromDirection) {
  nn::Linear layer = linear_of(tensor({{3.0, 4.0}, {0.0, 2.0}}));
  nn::weight_norm(layer);
  const Tensor magnitude = layer.get_parameter("parametrizations.weight.original0");
  EXPECT_THAT(magnitude, IsNear(tensor({5.0, 2.0}).view({2, 1})));
  const Tensor y = layer(tensor({1.0, 0.0}));
  EXPECT_THAT(y, HasValues({3, 0}, 1e-6));
  y.sum().backward();
  EXPECT_THAT(magnitude.grad(), HasValues({0.6, 0}, 1e-6));
  EXPECT_THAT(layer.weight.grad(), HasValues({0.64, -0.48, 1, 0}, 1e-6));
}

TEST_F(Parametrized, WeightNormInFloat16DoesNotOverflow) {
  nn::Linear layer = linear_of(tensor({{300.0, 400.0}}).to(DType::Float16));
  nn::weight_norm(layer);
  EXPECT_THAT(nn::effective_parameter(layer), HasValues({300, 400}));
}

TEST_F(Parametrized, SpectralNormDividesByTheLargestSingularValue) {
  nn::Linear layer = linear_of(tensor({{0.0, 4.0}, {1.0, 0.0}}));
  nn::spectral_norm(layer);
  EXPECT_THAT(nn::effective_parameter(layer), HasValues({0, 1, 0.25, 0}, 1e-6));
  EXPECT_THAT(keys_of(layer),
              ElementsAre("parametrizations.weight.original", "parametrizations.weight.0._u",
                          "parametrizations.weight.0._v"));
}

TEST_F(Parametrized, OnlyTrainingModeRefinesTheVectors) {
  nn::Linear layer(4, 4);
  nn::spectral_norm(layer);
  layer.weight.detach().copy_(randn({4, 4}));
  const Tensor u = layer.buffers()[0];
  const Tensor before = u.clone();
  layer.eval();
  (void)layer(ones({4}));
  layer.train();
  (void)nn::effective_parameter(layer);
  EXPECT_THAT(u, IsNear(before));
  (void)layer(ones({4}));
  EXPECT_THAT(u, testing::Not(IsNear(before, 1e-3)));
}

// A GAN's discriminator runs twice before one backward pass, and its vectors move in between.
TEST_F(Parametrized, ActivationCheckpointsRecomputeWithTheVectorsOfTheirOwnCall) {
  nn::Linear plain(4, 4);
  nn::spectral_norm(plain);
  plain.weight.detach().copy_(randn({4, 4}));
  const nn::Linear saving = nn::deep_copy(plain);
  const auto once = [&](const Tensor& x) { return saving(x); };
  const auto twice = [&](const Tensor& x) { return saving(checkpoint(once, x)); };
  const Tensor x = randn({2, 4});
  plain(plain(plain(x))).square().sum().backward();
  checkpoint(once, checkpoint(twice, x)).square().sum().backward();
  EXPECT_THAT(saving.weight.grad(), IsNear(plain.weight.grad(), 1e-5));
  EXPECT_THAT(saving.buffers()[0], IsNear(plain.buffers()[0]));
}

TEST_F(Parametrized, NoFusionReadsTheOriginalWeight) {
  for (const bool records : {false, true}) {
    nn::Sequential model{nn::Conv2d(1, 2, 1),
                         nn::BatchNorm2d(2),
                         nn::ReLU(),
                         nn::Linear(4, 4),
                         nn::GELU(),
                         nn::Linear(4, 4),
                         nn::ConvTranspose2d(2, 2, 1),
                         nn::Flatten(1, 2),
                         nn::TransformerEncoderLayer(4, 1, {.dim_feedforward = 4})};
    for (const std::string layer :
         {"0", "3", "5", "6", "8.linear1", "8.linear2", "8.self_attn.out_proj"})
      nn::weight_norm(model, layer + ".weight");
    stretch_magnitudes(model);
    model.eval();
    const GradMode mode(records);
    const Tensor x = randn({2, 1, 3, 4});
    const Tensor normalized = model(x);
    nn::remove_parametrizations(model);
    EXPECT_THAT(normalized, IsNear(model(x), 1e-4));
  }
}

TEST_F(Parametrized, RemovingASpectralNormKeepsTheTensorThatOptimizersHold) {
  nn::Linear layer(3, 2);
  nn::spectral_norm(layer);
  const Tensor original = layer.weight;
  const Tensor effective = nn::effective_parameter(layer);
  nn::remove_parametrizations(layer);
  EXPECT_TRUE(layer.weight.is_same(original));
  EXPECT_THAT(original, IsNear(effective));
}

TEST_F(Parametrized, TheFusedLossUsesTheEffectiveWeight) {
  nn::LinearCrossEntropyLoss loss(3, 4);
  nn::weight_norm(loss, "linear.weight");
  stretch_magnitudes(loss);
  const Tensor x = randn({2, 3});
  const Tensor target = tensor({0, 3});
  EXPECT_THAT(loss(x, target), IsNear(cross_entropy(loss.linear(x), target), 1e-5));
}

TEST_F(Parametrized, AResumedRunIsIdentical) {
  const Tensor x = randn({5, 3});
  const auto run = [&](int steps, bool resumes) {
    nn::Sequential model = network();
    optim::Adam optimizer(model.parameters(), {.lr = 0.1});
    const std::vector<CheckpointPart> parts{{"model", model}, {"optimizer", optimizer}};
    if (resumes) load_checkpoint(folder / "run.safetensors", parts);
    for (int step = 0; step < steps; ++step) {
      optimizer.zero_grad();
      model(x).square().sum().backward();
      optimizer.step();
      if (step == 1 && !resumes) save_checkpoint(folder / "run.safetensors", parts);
    }
    return bits_of(model(x));
  };
  const std::string whole = run(5, false);
  EXPECT_EQ(run(3, true), whole);
}

TEST_F(Parametrized, TheKeysOfPyTorchsOlderFunctionsLoad) {
  nn::Sequential model{nn::Linear(2, 1, {.bias = false}), nn::Linear(1, 2, {.bias = false})};
  nn::weight_norm(model[0]);
  nn::spectral_norm(model[1]);
  model.load_state_dict({{"0.weight_g", full({1, 1}, 10.0)},
                         {"0.weight_v", tensor({3.0, 4.0}).view({1, 2})},
                         {"1.weight_orig", tensor({0.0, 2.0}).view({2, 1})},
                         {"1.weight_u", tensor({0.0, 1.0})},
                         {"1.weight_v", ones({1})}});
  EXPECT_THAT(nn::effective_parameter(model, "0.weight"), HasValues({6, 8}, 1e-6));
  EXPECT_THAT(nn::effective_parameter(model, "1.weight"), HasValues({0, 1}, 1e-6));
}

TEST_F(Parametrized, CastingAndFreezingReachItsTensors) {
  nn::Sequential model = network();
  model.to(DType::Float64);
  model.requires_grad_(false);
  for (const auto& [name, tensor] : model.state_dict())
    EXPECT_EQ(tensor.dtype(), DType::Float64) << name;
  EXPECT_FALSE(model(ones({3}, {DType::Float64})).requires_grad());
  EXPECT_EQ(model.count_parameters().frozen, 4 + 12 + 4 + 8 + 2);
}

TEST_F(Parametrized, RemovingOneLeavesTheWeightThatWasTiedToIt) {
  nn::Sequential model{nn::Embedding(3, 2), nn::Linear(2, 3)};
  model.set_parameter("1.weight", model.get_parameter("0.weight"));
  const Tensor table = model.get_parameter("0.weight").detach().clone();
  nn::weight_norm(model[1]);
  stretch_magnitudes(model);
  const Tensor logits = model(tensor({0, 2}));
  nn::remove_parametrizations(model, "1.weight");
  EXPECT_THAT(model(tensor({0, 2})), IsNear(logits, 1e-5));
  EXPECT_THAT(model.get_parameter("0.weight"), IsNear(table));
  EXPECT_THAT(keys_of(model), ElementsAre("0.weight", "1.weight", "1.bias"));
}

TEST_F(Parametrized, WhatWouldIgnoreANormIsAnError) {
  nn::Sequential model = network();
  EXPECT_FAILS(model.quantize(), Value, R"("0" has a weight norm or a spectral norm)");
  EXPECT_FAILS(nn::merged_state_dict(model), Value, "call remove_parametrizations first");
  nn::add_lora(model);
  EXPECT_FAILS(nn::merge_lora(model), Value, "call remove_parametrizations first");
  nn::LSTM lstm(2, 2);
  EXPECT_FAILS(nn::weight_norm(lstm, "weight_hh_l0"), Value, "directly");
}

TEST_F(Parametrized, BadArgumentsAreNamed) {
  nn::Linear layer(2, 2);
  EXPECT_FAILS(nn::weight_norm(layer, "kernel"), Value, R"(no parameter "kernel")");
  EXPECT_FAILS(nn::weight_norm(layer, "weight", {.dim = 2}), Index, "weight_norm");
  EXPECT_FAILS(nn::spectral_norm(layer, "weight", {.n_power_iterations = 0}), Value, "positive");
  EXPECT_FAILS(nn::remove_parametrizations(layer, "weight"), Value, "has no weight norm");
  nn::weight_norm(layer);
  EXPECT_FAILS(nn::spectral_norm(layer), Value, "already");
}

TEST_F(Parametrized, YourOwnLayerCanTakeOne) {
  struct Scale : nn::Layer {
    void members(nn::Members& member) override { member.parametrizable("factors", factors); }
    Tensor forward(const Tensor& x) const override { return x * effective("factors", factors); }
    Tensor factors = tensor({3.0, 4.0}, {.requires_grad = true});
  } layer;
  nn::spectral_norm(layer, "factors");
  EXPECT_THAT(layer(ones({2})), HasValues({0.6, 0.8}, 1e-6));
}

}  // namespace
}  // namespace wick
