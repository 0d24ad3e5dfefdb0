// The vision transformer (ViT): a pre-norm encoder of patches, with a class token.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

namespace {

constexpr std::int64_t kLongestPictureSide = 1 << 16;

std::int64_t square_side(const Json& json, std::int64_t most) {
  if (!json.is_array()) return json.count(most);
  if (json.size() != 2 || json.at(0).integer() != json.at(1).integer())
    json.refuse("but Wick supports only a square");
  return json.at(0).count(most);
}

}  // namespace

PatchInputSpec read_patches(const Config& config) {
  const std::int64_t side = square_side(config["image_size"], kLongestPictureSide);
  return {.channels = config.count("num_channels", 1 << 10),
          .image_size = side,
          .patch_size = square_side(config["patch_size"], std::min<std::int64_t>(side, 1 << 10))};
}

Spec vit_like(const Config& config, std::int64_t intermediate_size) {
  const double dropout = config.rate("hidden_dropout_prob");
  const std::int64_t heads = config.count("num_attention_heads", kMostHeads);
  BlockSpec block{
      .attention = AttentionSpec{.query = "attention.attention.query",
                                 .key = "attention.attention.key",
                                 .value = "attention.attention.value",
                                 .output = "attention.output.dense",
                                 .heads = heads,
                                 .kv_heads = heads,
                                 .head_dim = config.quotient("hidden_size", "num_attention_heads"),
                                 .dropout = config.rate("attention_probs_dropout_prob"),
                                 .residual = ResidualSpec{.norm_before = "layernorm_before",
                                                          .dropout = dropout}},
      .feed_forward = FeedForwardSpec{.up = "intermediate.dense",
                                      .down = "output.dense",
                                      .width = intermediate_size,
                                      .activation = config.activation("hidden_act"),
                                      .residual = ResidualSpec{.norm_before = "layernorm_after",
                                                               .dropout = dropout}},
      .norms_come_last = true};
  config.require({"head_dim"}, std::to_string(block.attention.head_dim));
  block.attention.set_biases(config["qkv_bias"].boolean(true));
  block.attention.output_bias = true;
  PatchInputSpec patches = read_patches(config);
  patches.projection = "embeddings.patch_embeddings.projection";
  patches.class_token = "embeddings.cls_token";
  patches.positions = "embeddings.position_embeddings";
  return {.stack = StackSpec{.width = config.count("hidden_size", kMostFeatures),
                             .norm = {.eps = config.rate("layer_norm_eps")},
                             .input = patches,
                             .input_dropout = dropout,
                             .block_prefix = "encoder.layer.",
                             .blocks =
                                 std::vector(config.count("num_hidden_layers", kMostLayers), block),
                             .final_norm = "layernorm"},
          .heads = {{Head::Classification,
                     {.architecture = "ForImageClassification",
                      .input = HeadInput::FirstToken,
                      .output = "classifier"}}},
          .default_head = Head::Classification,
          .init_stddev = config["initializer_range"].number(0.02)};
}

Spec vit_spec(const Json& json) {
  const Config config(json, R"({
    "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "hidden_act": "gelu",
    "intermediate_size": 3072, "layer_norm_eps": 1e-12, "image_size": 224, "patch_size": 16,
    "num_channels": 3})");
  Spec spec = vit_like(config, config.count("intermediate_size", kMostFeatures));
  spec.prefix = "vit.";
  spec.always_prefixed = true;
  spec.kept = {"pooler."};
  return spec;
}

}  // namespace wick::models
