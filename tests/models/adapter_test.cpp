#include <wick/models/adapter.hpp>

#include "support/testing.hpp"

namespace wick {
namespace {

/// Two blocks between an embedding and a head that is tied to it.
struct TwoBlocks : nn::Layer {
  TwoBlocks() {
    lm_head.weight = embed.weight;
    for (const auto& [name, tensor] : state_dict())
      tensor.copy_(sin(arange(tensor.numel()) * std::ssize(name)).view(tensor.shape()));
  }

  void members(nn::Members& member) override {
    member("embed", embed);
    member("model.layers.0.q", layers[0]);
    member("model.layers.0.v", layers[1]);
    member("model.layers.1.q", layers[2]);
    member("q", layers[3]);
    member("lm_head", lm_head);
  }
  [[nodiscard]] Tensor forward(const Tensor& ids) const override {
    Tensor x = embed(ids);
    for (const nn::Linear& layer : layers) x = layer.fused(x, Activation::Tanh);
    return lm_head(x);
  }

  nn::Embedding embed{5, 3};
  std::array<nn::Linear, 4> layers{nn::Linear(3, 3), nn::Linear(3, 3), nn::Linear(3, 3),
                                   nn::Linear(3, 3)};
  nn::Linear lm_head{3, 5, {.bias = false}};
};

class Adapter : public WithFolder {
 protected:
  /// Matrices for the layers, at the given ranks.
  static StateDict matrices(const std::map<std::string, int64_t>& ranks) {
    StateDict tensors;
    for (const auto& [layer, rank] : ranks) {
      tensors.set(layer + ".lora_A.weight", randn({rank, 3}));
      tensors.set(layer + ".lora_B.weight", randn({layer == "lm_head" ? 5 : 3, rank}));
    }
    return tensors;
  }

  void store(const std::string& settings, const StateDict& tensors) const {
    (void)write("adapter_config.json", R"({"peft_type": "LORA", "r": 2, )" + settings + "}");
    StateDict stored;
    for (const auto& [name, tensor] : tensors) stored.set("base_model.model." + name, tensor);
    save(stored, folder / "adapter_model.safetensors");
  }

  /// Saves a model's adapter, and expects it to make a fresh model the same.
  void expect_round_trip(const TwoBlocks& model) const {
    models::save_adapter(model, folder / "again");
    TwoBlocks fresh;
    models::load_adapter(fresh, (folder / "again").string());
    EXPECT_THAT(fresh(arange(5)), IsNear(model(arange(5))));
    EXPECT_EQ(fresh.count_parameters().trainable, model.count_parameters().trainable);
    EXPECT_EQ(fresh.count_parameters().frozen, model.count_parameters().frozen);
  }
};

TEST_F(Adapter, IsSavedUnderPeftsNamesWithItsHead) {
  TwoBlocks model;
  nn::add_lora(model, {.r = 2,
                       .lora_alpha = 0.5,
                       .use_rslora = true,
                       .target_modules = {"v"},
                       .modules_to_save = {"lm_head"}});
  for (const Tensor& parameter : model.parameters()) {
    if (parameter.requires_grad()) parameter.detach().copy_(randn_like(parameter));
  }
  expect_round_trip(model);
  model.requires_grad_(false);
  models::save_adapter(model, folder, {"a/b", "CAUSAL_LM"});
  std::vector<std::string> names;
  for (const auto& entry : load(folder / "adapter_model.safetensors")) names.push_back(entry.first);
  EXPECT_THAT(names,
              testing::UnorderedElementsAre("base_model.model.model.layers.0.v.lora_A.weight",
                                            "base_model.model.model.layers.0.v.lora_B.weight",
                                            "base_model.model.lm_head.weight"));
  EXPECT_THAT(read(folder / "adapter_config.json"),
              testing::HasSubstr(R"("base_model_name_or_path": "a/b")"));
  EXPECT_FAILS(models::save_adapter(model, folder, {.task_type = "LM"}), Value,
               "PEFT has only CAUSAL_LM");
  EXPECT_FAILS(models::save_adapter(TwoBlocks(), folder), Value, "no LoRA adapters");
  model.quantize();
  EXPECT_FAILS(models::save_adapter(model, folder), DType,
               R"("lm_head.weight" belongs in the adapter's file)");
}

TEST_F(Adapter, PatternsSetEachLayersRankAndScale) {
  const StateDict tensors = matrices({{"model.layers.0.q", 1}, {"model.layers.1.q", 2}, {"q", 4}});
  store(
      R"("target_modules": ["q"], "lora_alpha": 6, "rank_pattern": {"^q": 4, "0\\.q": 1, "layers.0.q": 7},
           "alpha_pattern": {"1.q": 5})",
      tensors);
  TwoBlocks model;
  models::load_adapter(model, folder.string());
  const StateDict merged = nn::merged_state_dict(model);
  for (const auto& [layer, scaling] : std::map<std::string, double>{
           {"model.layers.0.q", 6}, {"model.layers.1.q", 2.5}, {"q", 1.5}}) {
    EXPECT_THAT(merged.at(layer + ".weight") - model.get_parameter(layer + ".weight"),
                IsNear(scaling * matmul(tensors.at(layer + ".lora_B.weight"),
                                        tensors.at(layer + ".lora_A.weight")),
                       1e-5));
  }
  expect_round_trip(model);
}

TEST_F(Adapter, EachWayOfChoosingLayersIsApplied) {
  const std::vector<std::pair<std::string, std::map<std::string, int64_t>>> cases{
      {R"("target_modules": "q")", {{"q", 2}}},
      {R"("target_modules": ".*\\.0\\.[qv]", "exclude_modules": ["v"])", {{"model.layers.0.q", 2}}},
      {R"("target_modules": "all-linear", "exclude_modules": ".*q")", {{"model.layers.0.v", 2}}},
      {R"("target_modules": ["q", "v"], "layers_to_transform": 1)",
       {{"model.layers.1.q", 2}, {"q", 2}}},
      {R"("target_modules": ["v"], "layers_to_transform": [0], "layers_pattern": "layers")",
       {{"model.layers.0.v", 2}}}};
  for (const auto& [settings, ranks] : cases) {
    SCOPED_TRACE(settings);
    store(settings, matrices(ranks));
    TwoBlocks model;
    models::load_adapter(model, folder.string());
    EXPECT_EQ(model.count_parameters().trainable, 12 * std::ssize(ranks));
    expect_round_trip(model);
  }
}

TEST_F(Adapter, ABaseLayerInTheFileIsLoadedAndSavedAgain) {
  StateDict tensors = matrices({{"lm_head", 2}});
  tensors.set("lm_head.base_layer.weight", randn({5, 3}));
  store(R"("target_modules": ["lm_head"])", tensors);
  TwoBlocks model;
  models::load_adapter(model, folder.string());
  EXPECT_THAT(model.embed.weight, IsNear(tensors.at("lm_head.base_layer.weight")));
  expect_round_trip(model);
}

TEST_F(Adapter, AFrozenModelStaysFrozenEvenInInt8) {
  store(R"("target_modules": "q")", matrices({{"q", 2}}));
  TwoBlocks model;
  model.requires_grad_(false);
  model.quantize();
  models::load_adapter(model, folder.string());
  EXPECT_TRUE(nn::has_lora(model));
  EXPECT_FALSE(model(arange(5)).requires_grad());
}

TEST_F(Adapter, ARefusalNamesItsCauseAndLeavesTheModelAsItWas) {
  TwoBlocks model;
  const Tensor before = model(arange(5));
  const auto load_with = [&](const std::string& settings, const StateDict& more = {}) {
    StateDict tensors = matrices({{"q", 2}});
    for (const auto& [name, tensor] : more) tensors.set(name, tensor);
    store(R"("target_modules": "q", )" + settings, tensors);
    models::load_adapter(model, folder.string());
  };
  EXPECT_FAILS(models::load_adapter(model, folder.string()), Io, "has no adapter_config.json");
  for (const std::string setting :
       {R"("use_dora": true)", R"("bias": "all")", R"("peft_type": "IA3")", R"("lora_bias": true)",
        R"("init_lora_weights": "pissa")", R"("trainable_token_indices": [1])",
        R"("next_years_variant": {"a": 1})", R"("r": 0)", R"("lora_dropout": 3)",
        R"("target_modules": "(")", R"("target_modules": "embed")", R"("target_modules": ["k"])",
        R"("target_modules": null)"}) {
    EXPECT_FAILS(load_with(setting), Format, setting.substr(1, setting.find(':') - 2) + " is ");
  }
  EXPECT_FAILS(load_with(R"("exclude_modules": "(.*)*(.*)*(.*)*\\d\\d", "target_modules": ["v"])"),
               Format, "cannot be matched");
  EXPECT_FAILS(load_with(R"("r": 3)"), Shape, R"("q.lora_A.weight" is [2, 3])");
  EXPECT_FAILS(load_with(R"("target_modules": ["q"])"), Format,
               R"(lacks "model.layers.0.q.lora_A.weight")");
  EXPECT_FAILS(load_with(R"("use_dora": false)", matrices({{"k", 2}})), Value,
               R"(no place for "k.lora_)");
  EXPECT_FAILS(load_with(R"("modules_to_save": ["lm_head"])"), Format, R"(lacks "lm_head.weight")");
  EXPECT_FAILS(load_with(R"("modules_to_save": ["lm_head"])",
                         {{"lm_head.weight", ones({6, 3})}, {"embed.weight", ones({5, 3})}}),
               Shape, R"("lm_head.weight" is [6, 3])");
  EXPECT_FALSE(nn::has_lora(model));
  EXPECT_EQ(model.count_parameters().frozen, 0);
  EXPECT_TRUE(model.lm_head.weight.is_same(model.embed.weight));
  EXPECT_THAT(model(arange(5)), IsNear(before));
}

}  // namespace
}  // namespace wick
