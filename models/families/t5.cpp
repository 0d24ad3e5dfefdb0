// T5: a pre-norm encoder-decoder with RMSNorm, no biases, and a relative position bias.
#include <algorithm>
#include <cmath>
#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

namespace {

/// T5 has no table of positions to bound its length. Its bias is quadratic, and takes a gigabyte
/// for each head at this length.
constexpr std::int64_t kMostT5Tokens = 1 << 14;

AttentionSpec t5_attention(const Config& config, const std::string& layer, const char* name) {
  const std::string path = layer + name;
  const std::int64_t heads = config.count("num_heads", kMostHeads);
  const double dropout = config.rate("dropout_rate");
  AttentionSpec attention{
      .query = path + ".q",
      .key = path + ".k",
      .value = path + ".v",
      .output = path + ".o",
      .heads = heads,
      .kv_heads = heads,
      .head_dim = config.count("d_kv", kMostHeads),
      .scale = 1,
      .dropout = dropout,
      .residual = ResidualSpec{.norm_before = layer + "layer_norm", .dropout = dropout}};
  attention.set_biases(false);
  return attention;
}

FeedForwardSpec t5_feed_forward(const Config& config, const std::string& layer) {
  const Json kind = config["feed_forward_proj"];
  kind.allow_only({R"("relu")", R"("gelu")", R"("silu")", R"("gated-relu")", R"("gated-gelu")",
                   R"("gated-silu")", R"("gated-gelu_new")"});
  const std::string name = kind.string("relu");
  const bool gated = config["is_gated_act"].boolean(name.starts_with("gated-"));
  Activation activation = name.ends_with("relu") ? Activation::ReLU : Activation::SiLU;
  if (name.find("gelu") != std::string::npos)
    activation = name == "gelu" ? Activation::GELU : Activation::GELUTanh;
  if (!config["dense_act_fn"].is_null()) activation = config.activation("dense_act_fn");
  const std::string path = layer + "DenseReluDense.";
  const double dropout = config.rate("dropout_rate");
  return {.gate = gated ? path + "wi_0" : "",
          .up = path + (gated ? "wi_1" : "wi"),
          .down = path + "wo",
          .width = config.count("d_ff", kMostFeatures),
          .activation = activation,
          .bias = false,
          .dropout = dropout,
          .residual = ResidualSpec{.norm_before = layer + "layer_norm", .dropout = dropout}};
}

StackSpec t5_stack(const Config& config, const std::string& side, std::int64_t layers) {
  const bool decodes = side == "decoder";
  BlockSpec block{.attention = t5_attention(config, "layer.0.", "SelfAttention"),
                  .feed_forward = t5_feed_forward(config, decodes ? "layer.2." : "layer.1.")};
  if (decodes) block.cross_attention = t5_attention(config, "layer.1.", "EncDecAttention");
  const RelativeBiasSpec bias{
      .table = side + ".block.0.layer.0.SelfAttention.relative_attention_bias",
      .buckets = config.count("relative_attention_num_buckets", kMostHeads),
      .max_distance = config.count("relative_attention_max_distance", kMostRows)};
  if (bias.buckets < 4 || bias.max_distance <= bias.buckets / 2) {
    fail(ErrorKind::Value,
         "the config's relative_attention_num_buckets, {}, must be 4 or more, and under twice its "
         "relative_attention_max_distance, {}",
         bias.buckets, bias.max_distance);
  }
  return {.width = config.count("d_model", kMostFeatures),
          .max_length = kMostT5Tokens,
          .causal = decodes,
          .norm = {.kind = NormKind::Rms, .eps = config.rate("layer_norm_epsilon")},
          .input = TokenInputSpec{.words = side + ".embed_tokens",
                                  .vocab_size = config.count("vocab_size", kMostRows)},
          .input_dropout = config.rate("dropout_rate"),
          .block_prefix = side + ".block.",
          .blocks = std::vector(layers, block),
          .relative_bias = bias,
          .final_norm = side + ".final_layer_norm",
          .final_dropout = config.rate("dropout_rate")};
}

}  // namespace

Spec t5_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 32128, "d_model": 512, "d_kv": 64, "d_ff": 2048, "num_layers": 6, "num_heads": 8,
    "relative_attention_num_buckets": 32, "relative_attention_max_distance": 128,
    "dropout_rate": 0.1, "layer_norm_epsilon": 1e-6, "pad_token_id": 0, "eos_token_id": 1})",
                      {{"d_model", "hidden_size"},
                       {"num_heads", "num_attention_heads"},
                       {"num_layers", "num_hidden_layers"},
                       {"d_kv", "head_dim"}});
  const std::int64_t layers = config.count("num_layers", kMostLayers);
  Spec spec{.stack = t5_stack(config, "encoder", layers),
            .shared_words = "shared",
            .ties_words = true,
            .init_stddev = 0.02 * config["initializer_factor"].number(1),
            .pad_id = config.token("pad_token_id"),
            .dropped = {"EncDecAttention.relative_attention_bias.weight"}};
  if (std::ranges::count(json["architectures"].items(), "T5EncoderModel", &Json::view) > 0) {
    spec.bare_architecture = "EncoderModel";
    return spec;
  }
  spec.decoder = t5_stack(
      config, "decoder", config.optional_count("num_decoder_layers", kMostLayers).value_or(layers));
  spec.decoder_start_id = config.token("decoder_start_token_id").value_or(spec.pad_id.value_or(0));
  if (config["eos_token_id"].is_number()) spec.eos_id = config.token("eos_token_id");
  // Before it had a key of its own, this went with tied weights.
  const bool scales =
      config["scale_decoder_outputs"].boolean(config["tie_word_embeddings"].boolean(true));
  spec.default_head = Head::LanguageModel;
  spec.other_architectures = {{"WithLMHeadModel", Head::LanguageModel}};
  spec.heads = {
      {Head::LanguageModel,
       {.architecture = "ForConditionalGeneration",
        .input_scale = scales ? 1 / std::sqrt(spec.stack.width) : 1,
        .output = "lm_head",
        .bias = false}},
      {Head::Classification, sentence_head(config)},
      {Head::QuestionAnswering, {.architecture = "ForQuestionAnswering", .output = "qa_outputs"}}};
  spec.heads[Head::Classification].prefix = "transformer.";
  return spec;
}

}  // namespace wick::models
