#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

using nn::Linear;

/// A language model in small, whose head is tied to its embedding.
struct TinyDecoder : nn::Layer {
  TinyDecoder() { lm_head.weight = embed.weight; }

  void members(nn::Members& member) override {
    member("embed", embed);
    member("block.up_proj", up);
    member("block.proj", down);
    member("lm_head", lm_head);
  }
  [[nodiscard]] Tensor forward(const Tensor& ids) const override {
    const Tensor x = embed(ids);
    return lm_head(down.fused(up.fused(x, Activation::GELU), Activation::None, x));
  }

  nn::Embedding embed{7, 4};
  Linear up{4, 6};
  Linear down{6, 4};
  Linear lm_head{4, 7, {.bias = false}};
};

std::vector<std::string> trainable_names(const nn::Module& module) {
  std::vector<std::string> names;
  for (const auto& [name, parameter] : module.named_parameters()) {
    if (parameter.requires_grad()) names.push_back(name);
  }
  return names;
}

/// B starts as zeros, which would hide most faults.
void draw_adapters(const nn::Module& module) {
  for (const auto& [name, tensor] : module.state_dict()) {
    if (name.ends_with("lora_B.weight")) tensor.copy_(randn_like(tensor));
  }
}

Linear transposed_twin(const Linear& layer) {
  Linear twin(0, 0);
  twin.weight = layer.weight.t().detach().contiguous().requires_grad_();
  twin.bias = layer.bias;
  twin.fan_in_fan_out = true;
  return twin;
}

TEST(FanInFanOut, GivesTheSameOutputsGradientsAndQuantizedState) {
  nn::Sequential plain{nn::GELU(), Linear(5, 3)};
  const auto& layer = plain.at<Linear>(1);
  nn::Sequential transposed{nn::GELU(), transposed_twin(layer)};
  const Tensor x = randn({2, 5}, {.requires_grad = true});
  EXPECT_THAT(transposed(x), IsNear(plain(x), 1e-6));
  EXPECT_THAT(grad(transposed(x).square().sum(), {transposed.get_parameter("1.weight")})[0].t(),
              IsNear(grad(plain(x).square().sum(), {layer.weight})[0], 1e-5));
  plain.quantize();
  transposed.quantize();
  for (const auto& [name, tensor] : plain.state_dict())
    EXPECT_THAT(transposed.state_dict().at(name), IsNear(tensor)) << name;
  EXPECT_THAT(transposed(x), IsNear(plain(x)));
}

TEST(Lora, ByDefaultItAdaptsAllButTheHeadAndChangesNoOutput) {
  TinyDecoder model;
  const Tensor ids = tensor({1, 5, 2});
  const Tensor before = model(ids);
  before.sum().backward();
  nn::add_lora(model);
  EXPECT_TRUE(nn::has_lora(model));
  EXPECT_THAT(trainable_names(model),
              ElementsAre("block.up_proj.lora_A.weight", "block.up_proj.lora_B.weight",
                          "block.proj.lora_A.weight", "block.proj.lora_B.weight"));
  EXPECT_EQ(model.get_parameter("block.proj.lora_A.weight").shape(), (Shape{8, 6}));
  EXPECT_THAT(model(ids), IsNear(before, 1e-5));
  model(ids).sum().backward();
  for (const auto& [name, parameter] : model.named_parameters())
    EXPECT_EQ(parameter.grad().defined(), parameter.requires_grad()) << name;
}

TEST(Lora, MatchesItsFormulaThroughEachEpilogue) {
  enum class Base : std::uint8_t { Plain, Transposed, Int8 };
  for (const Base base : {Base::Plain, Base::Transposed, Base::Int8}) {
    for (const Activation activation : {Activation::None, Activation::ReLU, Activation::SiLU}) {
      Linear layer = base == Base::Transposed ? transposed_twin(Linear(5, 3)) : Linear(5, 3);
      Tensor weight = base == Base::Transposed ? layer.weight.t() : layer.weight;
      Tensor x = randn({2, 3, 5});
      if (base == Base::Int8) {
        layer.quantize();
        weight = layer.weight * layer.output_scale.unsqueeze(1) * layer.input_scale;
        // Once scaled, these are whole steps of int8, so the product does not round them.
        x = (x / x.abs().amax(2, true) * 127).round() / (127 * layer.input_scale);
      }
      const bool use_rslora = activation == Activation::ReLU;
      nn::add_lora(layer, {.r = 4, .lora_alpha = 6, .use_rslora = use_rslora});
      draw_adapters(layer);
      const std::vector inputs{x.requires_grad_(), randn({2, 3, 3}, {.requires_grad = true}),
                               layer.get_parameter("lora_A.weight"),
                               layer.get_parameter("lora_B.weight")};
      const Tensor whole = weight.detach() + (use_rslora ? 3 : 1.5) * matmul(inputs[3], inputs[2]);
      const Tensor expected = linear(inputs[0], whole, {layer.bias, inputs[1], activation});
      const Tensor y = layer.fused(inputs[0], activation, inputs[1]);
      EXPECT_THAT(y, IsNear(expected, 2e-5));
      const Tensor upstream = randn_like(y);
      const std::vector<Tensor> grads = grad(y, inputs, {{upstream}});
      const std::vector<Tensor> expected_grads = grad(expected, inputs, {{upstream}});
      for (const int i : {0, 1, 2, 3}) EXPECT_THAT(grads[i], IsNear(expected_grads[i], 1e-4));
    }
  }
}

TEST(Lora, ASequenceUsesTheAdapterOfALayerThatIsUnfrozenAgain) {
  nn::Sequential model{nn::GELU(), Linear(5, 3)};
  nn::add_lora(model);
  draw_adapters(model);
  model.requires_grad_();
  const Tensor x = randn({2, 5});
  EXPECT_THAT(model(x), IsNear(model.at<Linear>(1)(gelu(x)), 1e-6));
}

TEST(Lora, TrainingHoldsNothingOfAWeightsSize) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "this counts the CPU's memory";
  constexpr int64_t kWidth = 1024;
  for (const bool quantized : {false, true}) {
    Linear layer(kWidth, kWidth);
    if (quantized) layer.quantize();
    nn::add_lora(layer);
    const Tensor x = randn({2, kWidth}, {.requires_grad = true});
    const int64_t before = memory_stats().allocated_bytes - memory_stats().packed_bytes;
    const auto held = [&] {
      return memory_stats().allocated_bytes - memory_stats().packed_bytes - before;
    };
    const Tensor loss = layer(x).sum();
    EXPECT_LT(held(), kWidth * kWidth);
    loss.backward();
    EXPECT_LT(held(), kWidth * kWidth);
  }
}

TEST(Lora, AdaptersStayInFloat32BesideHalfFloatsAndUnderAutocast) {
  Linear layer(16, 8);
  layer.to(DType::BFloat16);
  nn::add_lora(layer, {.r = 2, .lora_alpha = 1});
  draw_adapters(layer);
  const Tensor a = layer.get_parameter("lora_A.weight");
  const Tensor whole =
      layer.weight.to(DType::Float32) + 0.5 * matmul(layer.get_parameter("lora_B.weight"), a);
  const Tensor x = randn({3, 16}, {.dtype = DType::BFloat16});
  const Tensor residual = randn({3, 8}, {.dtype = DType::BFloat16});
  const Tensor expected =
      linear(x.to(DType::Float32), whole, {layer.bias.to(DType::Float32)}) + residual;
  const auto check = [&](const Linear& checked, DType dtype) {
    const Tensor y = checked.fused(x, Activation::None, residual);
    EXPECT_EQ(y.dtype(), dtype);
    // Results of up to 8 are rounded to 8 bits a few times.
    EXPECT_THAT(y, IsNear(expected, 0.07));
    EXPECT_EQ(grad(y.sum(), {a})[0].dtype(), DType::Float32);
  };
  check(layer, DType::BFloat16);
  EXPECT_THAT(nn::merged_state_dict(layer).at("weight"), IsNear(whole.to(DType::BFloat16)));
  layer.to(DType::Float32);
  const Autocast autocast(test_device().type(), {DType::BFloat16});
  check(layer, DType::BFloat16);
  EXPECT_THAT(nn::merged_state_dict(layer).at("weight"), IsNear(whole, 1e-6));
  layer.quantize();
  check(layer, DType::Float32);
}

TEST(Lora, DropoutActsOnTheAdaptersInputInTrainingOnly) {
  Linear layer(5, 3);
  const Tensor x = randn({2, 5});
  const Tensor base = layer(x);
  nn::add_lora(layer, {.lora_dropout = 1});
  draw_adapters(layer);
  EXPECT_THAT(layer(x), IsNear(base, 1e-6));
  layer.eval();
  EXPECT_THAT(layer(x),
              IsNear(linear(x, nn::merged_state_dict(layer).at("weight"), {layer.bias}), 1e-5));
}

TEST(Lora, AGeneratorFixesTheFirstValues) {
  const auto first_values = [](std::uint64_t seed) {
    Linear layer(25, 3);
    nn::add_lora(layer, {.generator = Generator(seed)});
    return layer.get_parameter("lora_A.weight");
  };
  EXPECT_EQ(bits_of(first_values(1)), bits_of(first_values(1)));
  EXPECT_NE(bits_of(first_values(1)), bits_of(first_values(2)));
  EXPECT_THAT(first_values(1).abs().max(), HasValues({0.19}, 0.01));
}

TEST(Lora, MergingKeepsTheOutputsAndATiedEmbedding) {
  TinyDecoder model;
  model.down = transposed_twin(model.down);
  const StateDict original = model.state_dict();
  const Tensor table = model.embed.weight.detach().clone();
  nn::add_lora(model, {.target_modules = {"proj", "lm_head"}});
  EXPECT_EQ(trainable_names(model).size(), 4)
      << "a suffix matches only whole parts, so not up_proj";
  draw_adapters(model);
  const Tensor ids = tensor({1, 5, 2});
  const Tensor adapted = model(ids);
  const StateDict merged = nn::merged_state_dict(model);
  EXPECT_THAT(model(ids), IsNear(adapted));
  nn::merge_lora(model);
  EXPECT_FALSE(nn::has_lora(model));
  EXPECT_THAT(model(ids), IsNear(adapted, 1e-4));
  EXPECT_THAT(model.embed.weight, IsNear(table));
  EXPECT_EQ(merged.size(), original.size());
  for (const auto& [name, tensor] : model.state_dict())
    EXPECT_THAT(tensor, IsNear(merged.at(name))) << name;
}

TEST(Lora, AHeadThatIsSavedTrainsWithoutItsEmbedding) {
  TinyDecoder model;
  nn::add_lora(model, {.target_modules = {"up_proj", "lm_head"}, .modules_to_save = {"lm_head"}});
  EXPECT_THAT(trainable_names(model), ElementsAre("block.up_proj.lora_A.weight",
                                                  "block.up_proj.lora_B.weight", "lm_head.weight"));
  EXPECT_THAT(model.lm_head.weight, IsNear(model.embed.weight));
  EXPECT_FALSE(model.lm_head.weight.is_alias_of(model.embed.weight));
}

TEST(Lora, ARefusalLeavesTheModelAsItWas) {
  TinyDecoder model;
  EXPECT_FAILS(nn::add_lora(model, {.r = 0}), Value, "r must be positive");
  EXPECT_FAILS(nn::add_lora(model, {.lora_dropout = 2}), Value, "lora_dropout");
  EXPECT_FAILS(nn::add_lora(model, {.target_modules = {"q_proj"}}), Value,
               R"(its linear layers are "up_proj", "proj", "lm_head")");
  EXPECT_FAILS(nn::add_lora(model, {.target_modules = {"proj", "embed"}}), Value,
               R"("embed", which is not a linear)");
  EXPECT_FAILS(nn::add_lora(model, {.modules_to_save = {"head"}}), Value,
               R"(modules_to_save has "head")");
  {
    const nn::Running running(model.up);
    EXPECT_FAILS(nn::add_lora(model), Value, "the module is running");
  }
  EXPECT_EQ(model.count_parameters().frozen, 0);
  model.down.quantize();
  EXPECT_FAILS(nn::add_lora(model, {.modules_to_save = {"proj"}}), DType, "is quantized");
  nn::add_lora(model);
  EXPECT_FAILS(nn::add_lora(model), Value, "adapters already");
  EXPECT_FAILS(nn::merge_lora(model), DType, R"("block.proj" is quantized)");
  EXPECT_FAILS(nn::merged_state_dict(model), DType, "use save_adapter");
  EXPECT_TRUE(nn::has_lora(model.up));
}

TEST(Lora, AMergeThatOverflowsFloat16ChangesNoLayer) {
  TinyDecoder model;
  model.to(DType::Float16);
  nn::add_lora(model);
  model.state_dict().at("block.proj.lora_B.weight").fill_(1e9);
  EXPECT_FAILS(nn::merge_lora(model), Value, "float16");
  EXPECT_TRUE(nn::has_lora(model.up));
}

}  // namespace
}  // namespace wick
