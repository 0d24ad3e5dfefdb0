// DINOv2: ViT with LayerScale, for pictures of any size.
#include <algorithm>
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec dinov2_spec(const Json& json) {
  const Config config(json, R"({
    "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "hidden_act": "gelu",
    "mlp_ratio": 4, "layer_norm_eps": 1e-6, "image_size": 224, "patch_size": 14, "num_channels": 3,
    "use_mask_token": true})");
  const double wanted = static_cast<double>(config.count("hidden_size", kMostFeatures)) *
                        config.positive("mlp_ratio");
  auto width = static_cast<std::int64_t>(std::min(wanted, 2.0 * kMostFeatures));
  const bool swiglu = config.flag("use_swiglu_ffn");
  // Three matrices of two thirds the width have as many weights as two of the whole.
  if (swiglu) width = (width * 2 / 3 + 7) / 8 * 8;
  Spec spec = vit_like(config, checked_count("hidden_size times mlp_ratio", width, kMostFeatures));
  spec.prefix = "dinov2.";
  spec.pools_first_token = true;
  spec.default_head = Head::None;
  spec.heads[Head::Classification].input = HeadInput::FirstAndMean;
  auto& patches = std::get<PatchInputSpec>(spec.stack.input);
  patches.interpolates = true;
  if (config.flag("use_mask_token")) patches.mask_token = "embeddings.mask_token";

  const auto residual = [&](const std::string& number, double dropout) {
    return ResidualSpec{.norm_before = "norm" + number,
                        .scale = "layer_scale" + number + ".lambda1",
                        .initial_scale = config["layerscale_value"].number(1),
                        .dropout = dropout,
                        .drop_path = config.rate("drop_path_rate")};
  };
  for (BlockSpec& block : spec.stack.blocks) {
    block.norms_come_last = false;
    block.attention.residual = residual("1", config.rate("hidden_dropout_prob"));
    FeedForwardSpec& feed_forward = block.feed_forward;
    feed_forward.residual = residual("2", 0);
    feed_forward.up = swiglu ? "" : "mlp.fc1";
    feed_forward.gate_up = swiglu ? "mlp.weights_in" : "";
    feed_forward.down = swiglu ? "mlp.weights_out" : "mlp.fc2";
    if (swiglu) feed_forward.activation = Activation::SiLU;
  }
  return spec;
}

}  // namespace wick::models
