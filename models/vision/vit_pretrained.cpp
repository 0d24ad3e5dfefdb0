// Loads a ViT from transformers' config and checkpoint.
#include <wick/models/vit.hpp>

#include <string>

#include "models/hub/families.hpp"
#include "models/hub/model_folder.hpp"
#include "models/hub/without_weights.hpp"
#include "models/vision/classifier_head.hpp"
#include "models/vision/network_limits.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

Activation activation_of(const Json& json) {
  json.allow_only({R"("gelu")", R"("gelu_new")", R"("gelu_fast")", R"("gelu_pytorch_tanh")",
                   R"("relu")", R"("silu")", R"("swish")"});
  const std::string name = json.string("gelu");
  if (name == "gelu") return Activation::GELU;
  if (name.starts_with("gelu")) return Activation::GELUTanh;
  return name == "relu" ? Activation::ReLU : Activation::SiLU;
}

std::int64_t side_of(const Json& json, std::int64_t otherwise) {
  if (!json.is_array()) return json.count(kMostPictureWidth, otherwise);
  const std::vector<Json> sides = json.items();
  if (sides.size() != 2 || sides[0].integer() != sides[1].integer())
    json.refuse("but Wick supports only a square");
  return sides[0].count(kMostPictureWidth);
}

ViTConfig config_of(const Json& json) {
  if (is_timm(json))
    json["architecture"].refuse("but Wick has only transformers' ViTs, not timm's");
  check_family(json, {R"("vit")"});
  json["pruned_heads"].allow_only({"{}"});
  ViTConfig config;
  const auto read = [&](const char* key, std::int64_t& value, std::int64_t most) {
    value = json[key].count(most, value);
  };
  read("hidden_size", config.hidden_size, kMostPictureWidth);
  read("num_hidden_layers", config.num_hidden_layers, kMostPictureLayers);
  read("num_attention_heads", config.num_attention_heads, kMostPictureWidth);
  read("intermediate_size", config.intermediate_size, kMostPictureWidth);
  read("num_channels", config.num_channels, kMostPictureWidth);
  json["head_dim"].allow_only({std::to_string(config.hidden_size / config.num_attention_heads)});
  config.hidden_act = activation_of(json["hidden_act"]);
  config.hidden_dropout_prob = json["hidden_dropout_prob"].number(0);
  config.attention_probs_dropout_prob = json["attention_probs_dropout_prob"].number(0);
  config.layer_norm_eps = json["layer_norm_eps"].number(config.layer_norm_eps);
  config.image_size = side_of(json["image_size"], config.image_size);
  config.patch_size = side_of(json["patch_size"], config.patch_size);
  config.qkv_bias = json["qkv_bias"].boolean(true);
  config.num_classes = class_count(json);
  return config;
}

/// Adds the prefix "vit.", which the checkpoint of a `ViTModel` without a head lacks.
StateDict as_classifier(const StateDict& state) {
  StateDict result;
  result.source = state.source;
  for (const auto& [name, tensor] : state) {
    const bool bare = !name.starts_with("vit.") && !name.starts_with("classifier.");
    result.set(bare ? "vit." + name : name, tensor);
  }
  return result;
}

}  // namespace

ViT ViT::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  const ViTConfig config = config_of(folder.json("config.json"));
  ViT model = without_weights([&] { return ViT(config); });
  const StateDict state = as_classifier(folder.weights(options));
  for (const auto& [key, tensor] : state) {
    if (key.starts_with("vit.pooler.")) model.pooler_.emplace_back(key, tensor.detach());
  }
  load_classifier(model, state, options);
  return model;
}

}  // namespace wick::models
