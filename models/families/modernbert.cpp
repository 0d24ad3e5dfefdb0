// ModernBERT: a pre-norm encoder with RoPE and GeGLU, most of whose layers attend only locally.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"
#include "models/families/rope_config.hpp"

namespace wick::models {

namespace {

std::map<Head, HeadSpec> modernbert_heads(const Config& config) {
  const auto head = [&](const char* architecture, const char* output, double dropout) {
    return HeadSpec{.architecture = architecture,
                    .dense = "head.dense",
                    .dense_bias = config.flag("classifier_bias"),
                    .activation = config.activation("classifier_activation"),
                    .norm = "head.norm",
                    .dropout = dropout,
                    .output = output};
  };
  const double dropout = config.rate("classifier_dropout");
  std::map<Head, HeadSpec> heads{
      {Head::LanguageModel, head("ForMaskedLM", "decoder", 0)},
      {Head::Classification, head("ForSequenceClassification", "classifier", dropout)},
      {Head::TokenClassification, head("ForTokenClassification", "classifier", dropout)},
      {Head::QuestionAnswering, head("ForQuestionAnswering", "classifier", dropout)}};
  heads[Head::LanguageModel].bias = config.flag("decoder_bias");
  const Json pooling = config["classifier_pooling"];
  pooling.allow_only({R"("cls")", R"("mean")"});
  heads[Head::Classification].input =
      pooling.string("cls") == "cls" ? HeadInput::FirstToken : HeadInput::Mean;
  return heads;
}

}  // namespace

Spec modernbert_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 50368, "hidden_size": 768, "intermediate_size": 1152, "num_hidden_layers": 22,
    "num_attention_heads": 12, "hidden_activation": "gelu", "max_position_embeddings": 8192,
    "norm_eps": 1e-5, "pad_token_id": 50283, "local_attention": 128, "decoder_bias": true,
    "global_attn_every_n_layers": 3, "global_rope_theta": 160000, "local_rope_theta": 10000,
    "classifier_activation": "gelu"})");
  const std::int64_t heads = config.count("num_attention_heads", kMostHeads);
  const double dropout = config.rate("attention_dropout");
  BlockSpec block{
      .attention =
          AttentionSpec{.qkv = "attn.Wqkv",
                        .output = "attn.Wo",
                        .heads = heads,
                        .kv_heads = heads,
                        .head_dim = config.quotient("hidden_size", "num_attention_heads"),
                        .dropout = dropout,
                        .residual = ResidualSpec{.norm_before = "attn_norm", .dropout = dropout}},
      .feed_forward = FeedForwardSpec{.gate_up = "mlp.Wi",
                                      .down = "mlp.Wo",
                                      .width = config.count("intermediate_size", kMostFeatures),
                                      .activation = config.activation("hidden_activation"),
                                      .bias = config.flag("mlp_bias"),
                                      .dropout = config.rate("mlp_dropout"),
                                      .residual = ResidualSpec{.norm_before = "mlp_norm"}}};
  block.attention.set_biases(config.flag("attention_bias"));
  Spec spec{
      .prefix = "model.",
      .stack =
          StackSpec{.width = config.count("hidden_size", kMostFeatures),
                    .max_length = config.count("max_position_embeddings", kMostRows),
                    .norm = {.eps = config.rate("norm_eps"), .bias = config.flag("norm_bias")},
                    .input = TokenInputSpec{.words = "embeddings.tok_embeddings",
                                            .vocab_size = config.count("vocab_size", kMostRows),
                                            .pad_id = config.token("pad_token_id")},
                    .input_norm = "embeddings.norm",
                    .input_dropout = config.rate("embedding_dropout"),
                    .block_prefix = "layers.",
                    .blocks = std::vector(config.count("num_hidden_layers", kMostLayers), block),
                    .final_norm = "final_norm"},
      .heads = modernbert_heads(config),
      .other_architectures = {{"ForMultipleChoice", Head::None}},
      .ties_words = config["tie_word_embeddings"].boolean(true),
      .init_stddev = config["initializer_range"].number(0.02),
      .pad_id = config.token("pad_token_id")};
  // The embeddings have just been normalised.
  spec.stack.blocks[0].attention.residual.norm_before = "";
  const std::int64_t period = config.count("global_attn_every_n_layers", kMostRows);
  read_windows(config, spec.stack, config.count("local_attention", kMostRows) / 2 + 1,
               [&](std::int64_t layer) { return layer % period != 0; });
  read_rope_by_layer_type(config, spec.stack, {"global_rope_theta"}, {"local_rope_theta"});
  return spec;
}

}  // namespace wick::models
