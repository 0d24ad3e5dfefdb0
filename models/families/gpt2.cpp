// GPT-2: a decoder with learned positions and pre-norm residual blocks.
#include <cmath>
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"
#include "models/families/rope_config.hpp"

namespace wick::models {

Spec gpt2_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12,
    "activation_function": "gelu_new", "resid_pdrop": 0.1, "embd_pdrop": 0.1, "attn_pdrop": 0.1,
    "layer_norm_epsilon": 1e-5, "scale_attn_weights": true, "classifier_dropout": 0.1})",
                      {{"n_positions", "max_position_embeddings"},
                       {"n_embd", "hidden_size"},
                       {"n_layer", "num_hidden_layers"},
                       {"n_head", "num_attention_heads"}});
  // reorder_and_upcast_attn asks for attention in float32, which it always is.
  config.require({"sliding_window", "attention_chunk_size"}, "null");
  const std::int64_t width = config.count("n_embd", kMostFeatures);
  const std::int64_t heads = config.count("n_head", kMostHeads);
  const std::int64_t layers = config.count("n_layer", kMostLayers);
  const auto residual = [&](const char* norm) {
    return ResidualSpec{.norm_before = norm,
                        .dropout = config.rate("resid_pdrop"),
                        .init_factor = 1 / std::sqrt(2 * layers)};
  };
  const BlockSpec block{
      .attention = AttentionSpec{.qkv = "attn.c_attn",
                                 .output = "attn.c_proj",
                                 .heads = heads,
                                 .kv_heads = heads,
                                 .head_dim = config.quotient("n_embd", "n_head"),
                                 .dropout = config.rate("attn_pdrop"),
                                 .residual = residual("ln_1")},
      .feed_forward = FeedForwardSpec{
          .up = "mlp.c_fc",
          .down = "mlp.c_proj",
          .width = config.optional_count("n_inner", kMostFeatures).value_or(4 * width),
          .activation = config.activation("activation_function"),
          .residual = residual("ln_2")}};
  Spec spec{.prefix = "transformer.",
            .stack = StackSpec{.width = width,
                               .max_length = config.count("n_positions", kMostRows),
                               .causal = true,
                               .fan_in_fan_out = true,
                               .norm = {.eps = config.rate("layer_norm_epsilon")},
                               .input = TokenInputSpec{.words = "wte",
                                                       .positions = "wpe",
                                                       .vocab_size =
                                                           config.count("vocab_size", kMostRows)},
                               .input_dropout = config.rate("embd_pdrop"),
                               .block_prefix = "h.",
                               .blocks = std::vector(layers, block),
                               .final_norm = "ln_f"},
            .heads = decoder_heads(config),
            .default_head = Head::LanguageModel,
            .ties_words = config["tie_word_embeddings"].boolean(true),
            .init_stddev = config["initializer_range"].number(0.02),
            .dropped = {".attn.bias", ".attn.masked_bias"}};
  // Many configs give an id beyond the table, which only a classification head looks at.
  if (config["pad_token_id"].is_number()) spec.pad_id = config["pad_token_id"].integer();
  spec.heads[Head::LanguageModel].architecture = "LMHeadModel";
  spec.heads[Head::TokenClassification].output = "classifier";
  read_windows(config, spec.stack, {}, [](std::int64_t /*layer*/) { return false; });
  const double scale =
      config.flag("scale_attn_weights") ? 1 / std::sqrt(block.attention.head_dim) : 1;
  for (std::int64_t i = 0; i < layers; ++i) {
    spec.stack.blocks[i].attention.scale =
        config.flag("scale_attn_by_inverse_layer_idx") ? scale / static_cast<double>(i + 1) : scale;
  }
  return spec;
}

}  // namespace wick::models
