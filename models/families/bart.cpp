// BART: a post-norm encoder-decoder with learned positions.
#include <cmath>
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

StackSpec bart_like(const Config& config, const std::string& side, bool pre_norm) {
  const auto residual = [&](const std::string& norm) {
    ResidualSpec spec{.dropout = config.rate("dropout")};
    (pre_norm ? spec.norm_before : spec.norm_after) = norm;
    return spec;
  };
  const auto attention = [&](const std::string& name) {
    const std::int64_t heads = config.count(side + "_attention_heads", kMostHeads);
    return AttentionSpec{.query = name + ".q_proj",
                         .key = name + ".k_proj",
                         .value = name + ".v_proj",
                         .output = name + ".out_proj",
                         .heads = heads,
                         .kv_heads = heads,
                         .head_dim = config.quotient("d_model", side + "_attention_heads"),
                         .dropout = config.rate("attention_dropout"),
                         .residual = residual(name + "_layer_norm")};
  };
  BlockSpec block{
      .attention = attention("self_attn"),
      .feed_forward = FeedForwardSpec{.up = "fc1",
                                      .down = "fc2",
                                      .width = config.count(side + "_ffn_dim", kMostFeatures),
                                      .activation = config.activation("activation_function"),
                                      .dropout = config.rate("activation_dropout"),
                                      .residual = residual("final_layer_norm")}};
  if (side == "decoder") block.cross_attention = attention("encoder_attn");
  return {.width = config.count("d_model", kMostFeatures),
          .causal = side == "decoder",
          .input_norm = pre_norm ? "" : side + ".layernorm_embedding",
          .input_dropout = config.rate("dropout"),
          .block_prefix = side + ".layers.",
          .blocks = std::vector(config.count(side + "_layers", kMostLayers), block),
          .layer_drop = config.rate(side + "_layerdrop"),
          .final_norm = pre_norm ? side + ".layer_norm" : ""};
}

HeadSpec sentence_head(const Config& config) {
  return {.architecture = "ForSequenceClassification",
          .input = HeadInput::LastEos,
          .input_dropout = config.rate("classifier_dropout"),
          .dense = "classification_head.dense",
          .activation = Activation::Tanh,
          .dropout = config.rate("classifier_dropout"),
          .output = "classification_head.out_proj"};
}

Spec bart_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 50265, "max_position_embeddings": 1024, "d_model": 1024, "dropout": 0.1,
    "encoder_layers": 12, "encoder_ffn_dim": 4096, "encoder_attention_heads": 16,
    "decoder_layers": 12, "decoder_ffn_dim": 4096, "decoder_attention_heads": 16,
    "activation_function": "gelu", "pad_token_id": 1, "eos_token_id": 2,
    "decoder_start_token_id": 2})",
                      {{"d_model", "hidden_size"}});
  // Without this, the encoder and the decoder would each have a table of words.
  config.require({"tie_word_embeddings"}, "true");
  const auto stack = [&](const std::string& side) {
    StackSpec spec = bart_like(config, side, false);
    spec.max_length = config.count("max_position_embeddings", kMostRows);
    spec.input =
        TokenInputSpec{.words = side + ".embed_tokens",
                       .positions = side + ".embed_positions",
                       .vocab_size = config.count("vocab_size", kMostRows),
                       .pad_id = config.token("pad_token_id"),
                       .first_position = 2,
                       .scale = config.flag("scale_embedding") ? std::sqrt(spec.width) : 1};
    return spec;
  };
  Spec spec{.prefix = "model.",
            .stack = stack("encoder"),
            .decoder = stack("decoder"),
            .shared_words = "shared",
            .heads = {{Head::LanguageModel,
                       {.architecture = "ForConditionalGeneration",
                        .output = "lm_head",
                        .bias = false,
                        .logit_bias = "final_logits_bias"}},
                      {Head::Classification, sentence_head(config)},
                      {Head::QuestionAnswering,
                       {.architecture = "ForQuestionAnswering", .output = "qa_outputs"}}},
            .default_head = Head::LanguageModel,
            .default_labels = 3,
            .ties_words = true,
            .init_stddev = config["init_std"].number(0.02),
            .pad_id = config.token("pad_token_id"),
            .decoder_start_id = config.token("decoder_start_token_id"),
            .dropped = {"encoder.version", "decoder.version"}};
  if (config["eos_token_id"].is_number()) spec.eos_id = config.token("eos_token_id");
  return spec;
}

}  // namespace wick::models
