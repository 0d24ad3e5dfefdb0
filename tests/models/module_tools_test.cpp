// Copies, hooks and weight norms on the pretrained architectures.
#include <wick/models/resnet.hpp>

#include "models/tiny_families.hpp"

namespace wick::models {
namespace {

using ModuleTools = WithFolder;

std::vector<nn::Module*> linear_layers_of(nn::Module& model) {
  std::vector<nn::Module*> linears;
  for (const auto& [name, weight] : model.named_parameters()) {
    if (!name.ends_with(".weight")) continue;
    nn::Module* layer = &model.get_submodule(name.substr(0, name.rfind('.')));
    if (dynamic_cast<nn::Linear*>(layer) != nullptr) linears.push_back(layer);
  }
  return linears;
}

TEST_F(ModuleTools, AResNetCanBeCopiedAndATransformerSaysWhatToDo) {
  const ResNet model({.layers = {1, 1, 1, 1}, .num_classes = 2, .width = 2});
  const ResNet copy = nn::deep_copy(model);
  for (const auto& [name, tensor] : copy.state_dict())
    EXPECT_FALSE(tensor.is_alias_of(model.state_dict().at(name))) << name;
  const Tensor x = randn({2, 3, 32, 32});
  EXPECT_THAT(copy(x), IsNear(model(x)));
  const std::shared_ptr<nn::Module> bert = std::make_shared<Transformer>(tiny_model("bert"));
  EXPECT_FAILS(nn::deep_copy(bert), Value, "load that again");
}

TEST_F(ModuleTools, EachLinearLayerOfATransformerTakesANormAndAHook) {
  const Tensor ids = tensor({4, 5, 6}).view({1, 3});
  for (const char* family : {"llama", "gpt2", "bert"}) {
    Transformer model = tiny_model(family);
    const std::vector<nn::Module*> linears = linear_layers_of(model);
    ASSERT_GE(linears.size(), 8U);
    for (nn::Module* layer : linears) nn::spectral_norm(*layer);
    const Tensor normalized = model(ids).last_hidden_state;
    EXPECT_FAILS(model.save_pretrained(folder / family), Value, "remove_parametrizations");
    nn::remove_parametrizations(model);
    EXPECT_THAT(normalized, IsNear(model(ids).last_hidden_state, 1e-5)) << family;
    std::size_t calls = 0;
    for (nn::Module* layer : linears) {
      layer->register_forward_pre_hook([&](const auto&, const auto&) {
        ++calls;
        return std::vector<Tensor>();
      });
    }
    (void)model(ids);
    EXPECT_EQ(calls, linears.size()) << family;
  }
}

}  // namespace
}  // namespace wick::models
