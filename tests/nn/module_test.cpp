#include <cmath>
#include <type_traits>

#include "support/testing.hpp"

namespace wick {
namespace {

static_assert(!std::is_copy_assignable_v<nn::Linear> &&
              std::is_nothrow_move_constructible_v<nn::Linear>);

struct Tied : nn::Layer {
  Tied() { second.weight = first.weight; }

  void members(nn::Members& member) override {
    member("first", first);
    member("second", second);
    member.buffer("count", count);
  }
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return second(first(x)); }

  nn::Linear first{2, 2};
  nn::Linear second{2, 2, {.bias = false}};
  Tensor count = tensor(0);
};

std::vector<std::string> names_in(const StateDict& state) {
  std::vector<std::string> names;
  for (const auto& entry : state) names.push_back(entry.first);
  return names;
}

TEST(Module, HasPyTorchsNamesAndCountsATiedWeightOnce) {
  const nn::Sequential model{nn::ReLU(), nn::BatchNorm2d(1), Tied()};
  EXPECT_THAT(
      names_in(model.state_dict()),
      ElementsAre("1.weight", "1.bias", "1.running_mean", "1.running_var", "1.num_batches_tracked",
                  "2.count", "2.first.weight", "2.first.bias", "2.second.weight"));
  EXPECT_THAT(names_in(model.named_parameters()),
              ElementsAre("1.weight", "1.bias", "2.first.weight", "2.first.bias"));
  EXPECT_EQ(model.buffers().size(), 4U);
}

TEST(Module, StartsUniformWithinOneOverRootFanIn) {
  const nn::Conv2d conv(50, 400, 2, {.groups = 2, .generator = Generator(1)});
  EXPECT_THAT(conv.weight.abs().max(), HasValues({0.0999}, 1e-4));
  EXPECT_THAT(conv.weight.std(), HasValues({0.1 / std::sqrt(3)}, 1e-3));
  EXPECT_THAT(conv.bias.abs().max(), HasValues({0.098}, 2e-3));
  EXPECT_THAT(nn::Linear(400, 100).weight.abs().max(), HasValues({0.0499}, 1e-4));
  EXPECT_THAT(nn::Conv2d(50, 400, 2, {.groups = 2, .generator = Generator(1)}).bias,
              IsNear(conv.bias));
  EXPECT_FAILS(nn::Conv2d(3, 4, 1, {.groups = 2}), Value, "multiples of groups");
}

TEST(Module, ABadStateChangesNothing) {
  Tied model;
  const Tensor before = model.first.weight.clone();
  StateDict state = Tied().state_dict();
  state.source = "model.safetensors";
  state.set("first.bias", ones({3}));
  EXPECT_FAILS(model.load_state_dict(state), Shape,
               R"(load_state_dict: "first.bias" is [3] in model.safetensors but [2] in the model)");
  state.erase("first.bias");
  state.set("third", ones({1}));
  EXPECT_FAILS(model.load_state_dict(state), Value,
               "lacks \"first.bias\"\n  the model has no place for \"third\"");
  EXPECT_THAT(model.first.weight, IsNear(before));

  state.erase("second.weight");
  const nn::LoadStateDictResult result = model.load_state_dict(state, {.strict = false});
  EXPECT_THAT(result.missing_keys, ElementsAre("first.bias"));
  EXPECT_THAT(result.unexpected_keys, ElementsAre("third"));
  EXPECT_THAT(model.second.weight, IsNear(state.at("first.weight")));
}

TEST(Module, OneErrorListsEveryFaultOfAState) {
  nn::Sequential model(nn::Linear(2, 2), nn::Linear(2, 2), nn::Linear(2, 2));
  const Tensor before = model.get_parameter("0.weight").clone();
  StateDict state{{"0.weight", ones({2, 2})},
                  {"0.bias", ones({3})},
                  {"1.weight", ones({2, 2}, {DType::Complex64})},
                  {"1.bias", ones({1})}};
  state.source = "f";
  std::string extra;
  for (const char letter : std::string("abcdefghijkl")) {
    state.set({letter}, ones({1}));
    extra += (extra.empty() ? "\"" : ", \"") + std::string{letter} + '"';
  }
  const std::string misfits = R"(f does not fit the model:
  "0.bias" is [3] in f but [2] in the model
  "1.weight" is complex64 in f but float32 in the model
  "1.bias" is [1] in f but [2] in the model)";
  EXPECT_FAILS(model.load_state_dict(state), Shape,
               misfits + "\n  f lacks \"2.weight\", \"2.bias\"\n  the model has no place for " +
                   extra + " of f");
  EXPECT_FAILS(model.load_state_dict(state, {.strict = false}), Shape, misfits);
  EXPECT_FAILS(model.blend_state_dict(state, 0.5), Shape, misfits);
  EXPECT_THAT(model.get_parameter("0.weight"), IsNear(before));
}

TEST(Module, AdoptsStorageWithoutInitialising) {
  const StateDict state = nn::Linear(3, 2, {.dtype = DType::Float64}).state_dict();
  const GeneratorState random = default_generator().get_state();
  const nn::SkipInit skip_init;
  nn::Linear layer(3, 2);
  const Tensor weight = layer.weight;
  layer.load_state_dict(state, {.assign = true});
  EXPECT_EQ(default_generator().get_state(), random);
  EXPECT_TRUE(weight.is_same(layer.weight) && weight.is_alias_of(state.at("weight")));
  layer(ones({3}, {DType::Float64})).sum().backward();
  EXPECT_THAT(weight.grad(), IsNear(ones({2, 3})));
}

TEST(Module, ACastKeepsTiesGradientsAndOptimizers) {
  Tied model;
  optim::AdamW optimizer(model.parameters());
  model(ones({2})).sum().backward();
  optimizer.step();
  EXPECT_FAILS(model.to(Device::cuda(99)), Device, "not available");
  model.to(DType::Float64);
  EXPECT_EQ(model.second.weight.grad().dtype(), DType::Float64);
  EXPECT_EQ(model.count.dtype(), DType::Int64);
  const Tensor before = model.first.bias.clone();
  model(ones({2}, {DType::Float64})).sum().backward();
  optimizer.step();
  EXPECT_THAT((model.first.bias - before).abs(), HasValues({1e-3, 1e-3}, 1e-4));
}

TEST(Module, EvalAndFreezingReachEveryPart) {
  nn::Sequential model{nn::Identity(), nn::Sequential{nn::Dropout(1), Tied()}};
  model.eval();
  model.requires_grad_(false);
  auto& inner = model.at<nn::Sequential>(-1);
  EXPECT_THAT(inner[0](ones({2})), HasValues({1, 1}));
  EXPECT_FALSE(model(ones({2})).requires_grad());
  model.train();
  EXPECT_THAT(inner[0](ones({2})), HasValues({0, 0}));
  EXPECT_FAILS(model.at<nn::Linear>(0), Value, "another kind");
  EXPECT_FAILS(model[2], Index, "no layer 2 among 2");
}

TEST(Sequential, FusesWithoutChangingResultsUnlessHooked) {
  nn::Sequential model{
      nn::Conv2d(2, 4, 3), nn::SiLU(),    nn::BatchNorm2d(4), nn::ReLU(),
      nn::AvgPool2d(2),    nn::Flatten(), nn::Linear(16, 9),  nn::GELU({Approximate::Tanh}),
      nn::Linear(9, 3),    nn::Tanh()};
  const Tensor x = randn({5, 2, 6, 6});
  Tensor unfused = x;
  for (int64_t i = 0; i < 10; ++i) unfused = model[i](unfused);
  const Tensor fused = model(x);
  EXPECT_THAT(fused, IsNear(unfused));
  EXPECT_THAT(to_string(fused), testing::HasSubstr("grad_fn=<linear>"));
  const std::vector<Tensor> expected = grad(unfused.sum(), model.parameters());
  const std::vector<Tensor> actual = grad(fused.sum(), model.parameters());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_THAT(actual[i], IsNear(expected[i]));

  const HookHandle hook =
      model[8].register_forward_hook([](const nn::Module&, const std::vector<Tensor>&,
                                        const Tensor& y) { return full_like(y, 100); });
  EXPECT_THAT(model(x), IsNear(ones({5, 3})));
  hook.remove();
  const NoGrad no_grad;
  EXPECT_THAT(model(x), IsNear(unfused));
}

TEST(Sequential, RespectsASubclassesForward) {
  struct Constant : nn::Linear {
    using Linear::Linear;
    [[nodiscard]] Tensor forward(const Tensor& /*x*/) const override { return tensor({7.0}); }
  };
  EXPECT_THAT((nn::Sequential{Constant(1, 1), nn::ReLU()}(ones({1}))), HasValues({7}));
}

TEST(Module, UnderEvalModeNoneTrainsAndNoneIsChanged) {
  const nn::Sequential model{nn::Dropout(0.5), nn::Tanh()};
  const Tensor x = zeros({64}, {.requires_grad = true});
  Tensor y;
  {
    const nn::EvalMode eval_mode;
    y = checkpoint([&](const Tensor& a) { return model(a); }, x);
  }
  y.sum().backward();
  EXPECT_THAT(x.grad(), IsNear(ones({64})));
  EXPECT_TRUE(model.training());
}

TEST(Module, NoLoadOrCastLosesAValue) {
  nn::Linear half(1, 1, {.bias = false, .dtype = DType::Float16});
  nn::Linear full(1, 1, {.bias = false});
  full.load_state_dict({{"weight", tensor({{1e5}})}});
  EXPECT_FAILS(half.load_state_dict(full.state_dict()), Value,
               R"("weight" in the state dict has a value that does not fit the model's float16)");
  EXPECT_FAILS(full.to(DType::Float16), Value, "100000 does not fit in float16");

  nn::Linear quantized(1, 1, {.bias = false});
  quantized.quantize();
  EXPECT_FAILS(full.load_state_dict(quantized.state_dict(), {.strict = false}), DType, "is int8");
  EXPECT_FAILS(quantized.load_state_dict(half.state_dict(), {.strict = false}), DType, "but int8");
  EXPECT_THAT(full.weight, HasValues({1e5}));
}

TEST(Module, ABlendThatAHalfFloatWouldRoundAwayIsRefused) {
  nn::Linear average(1, 1, {.bias = false, .dtype = DType::BFloat16});
  average.load_state_dict({{"weight", ones({1, 1})}});
  const StateDict twos{{"weight", full({1, 1}, 2, {DType::BFloat16})}};
  EXPECT_FAILS(average.blend_state_dict(twos, 0.001), DType, "keep this model in float32");
  average.blend_state_dict(twos, 0.5);
  average.to(DType::Float32);
  average.blend_state_dict(twos, 0.001);
  EXPECT_THAT(average.weight, HasValues({1.5005}, 1e-6));
}

}  // namespace
}  // namespace wick
