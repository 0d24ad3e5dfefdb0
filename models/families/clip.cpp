// CLIP: a causal tower for text and a ViT for pictures, projected into one space.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

namespace {

/// The oldest configs have each tower's settings twice, and those under "_dict" count.
Json tower_config(const Json& json, const std::string& key) {
  return json[json[key + "_dict"].is_null() ? key : key + "_dict"];
}

StackSpec clip_tower(const Config& config, const std::string& name) {
  const std::int64_t heads = config.count("num_attention_heads", kMostHeads);
  const bool quick = config["hidden_act"].string("quick_gelu") == "quick_gelu";
  const BlockSpec block{
      .attention = AttentionSpec{.query = "self_attn.q_proj",
                                 .key = "self_attn.k_proj",
                                 .value = "self_attn.v_proj",
                                 .output = "self_attn.out_proj",
                                 .heads = heads,
                                 .kv_heads = heads,
                                 .head_dim = config.quotient("hidden_size", "num_attention_heads"),
                                 .dropout = config.rate("attention_dropout"),
                                 .residual = ResidualSpec{.norm_before = "layer_norm1"}},
      .feed_forward =
          FeedForwardSpec{.up = "mlp.fc1",
                          .down = "mlp.fc2",
                          .width = config.count("intermediate_size", kMostFeatures),
                          .activation = quick ? Activation::None : config.activation("hidden_act"),
                          .quick_gelu = quick,
                          .residual = ResidualSpec{.norm_before = "layer_norm2"}}};
  return {.width = config.count("hidden_size", kMostFeatures),
          .norm = {.eps = config.rate("layer_norm_eps")},
          .block_prefix = name + ".encoder.layers.",
          .blocks = std::vector(config.count("num_hidden_layers", kMostLayers), block)};
}

StackSpec clip_pictures(const Json& json) {
  const Config config(json, R"({
    "hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_channels": 3,
    "num_attention_heads": 12, "image_size": 224, "patch_size": 32, "layer_norm_eps": 1e-5})");
  PatchInputSpec patches = read_patches(config);
  patches.projection = "vision_model.embeddings.patch_embedding";
  patches.class_token = "vision_model.embeddings.class_embedding";
  patches.positions = "vision_model.embeddings.position_embedding.weight";
  patches.bias = patches.has_batch_dim = false;
  StackSpec stack = clip_tower(config, "vision_model");
  stack.input = patches;
  // The files have this spelling.
  stack.input_norm = "vision_model.pre_layrnorm";
  return stack;
}

}  // namespace

Spec clip_spec(const Json& json) {
  const Config config(tower_config(json, "text_config"), R"({
    "vocab_size": 49408, "hidden_size": 512, "intermediate_size": 2048, "num_hidden_layers": 12,
    "num_attention_heads": 8, "max_position_embeddings": 77, "layer_norm_eps": 1e-5})");
  Spec spec{
      .stack = clip_tower(config, "text_model"),
      .contrastive =
          ContrastiveSpec{.pictures = clip_pictures(tower_config(json, "vision_config")),
                          .picture_norm = "vision_model.post_layernorm",
                          .picture_projection = "visual_projection",
                          .text_projection = "text_projection",
                          .logit_scale = "logit_scale",
                          .width = json["projection_dim"].count(kMostFeatures, 512),
                          .initial_logit_scale = json["logit_scale_init_value"].number(2.6592)},
      .dropped = {"embeddings.position_ids"}};
  spec.stack.max_length = config.count("max_position_embeddings", kMostRows);
  spec.stack.causal = true;
  spec.stack.input = TokenInputSpec{.words = "text_model.embeddings.token_embedding",
                                    .positions = "text_model.embeddings.position_embedding",
                                    .vocab_size = config.count("vocab_size", kMostRows)};
  spec.stack.final_norm = "text_model.final_layer_norm";
  // The first configs gave 2, which is wrong. Their end token has the largest id.
  if (const std::int64_t eos = config["eos_token_id"].integer(49407); eos != 2) spec.eos_id = eos;
  return spec;
}

}  // namespace wick::models
