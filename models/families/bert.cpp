// BERT: a bidirectional encoder with learned positions and post-norm residual blocks.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec bert_like(const Config& config) {
  config.require({"position_embedding_type"}, R"("absolute")");
  const double dropout = config.rate("hidden_dropout_prob");
  const std::int64_t heads = config.count("num_attention_heads", kMostHeads);
  const BlockSpec block{
      .attention =
          AttentionSpec{.query = "attention.self.query",
                        .key = "attention.self.key",
                        .value = "attention.self.value",
                        .output = "attention.output.dense",
                        .heads = heads,
                        .kv_heads = heads,
                        .head_dim = config.quotient("hidden_size", "num_attention_heads"),
                        .dropout = config.rate("attention_probs_dropout_prob"),
                        .residual = ResidualSpec{.norm_after = "attention.output.LayerNorm",
                                                 .dropout = dropout}},
      .feed_forward = FeedForwardSpec{
          .up = "intermediate.dense",
          .down = "output.dense",
          .width = config.count("intermediate_size", kMostFeatures),
          .activation = config.activation("hidden_act"),
          .residual = ResidualSpec{.norm_after = "output.LayerNorm", .dropout = dropout}}};
  const double head_dropout =
      config["classifier_dropout"].is_null() ? dropout : config.rate("classifier_dropout");
  return {.stack =
              StackSpec{
                  .width = config.count("hidden_size", kMostFeatures),
                  .max_length = config.count("max_position_embeddings", kMostRows),
                  .norm = {.eps = config.rate("layer_norm_eps")},
                  .input = TokenInputSpec{.words = "embeddings.word_embeddings",
                                          .positions = "embeddings.position_embeddings",
                                          .types = "embeddings.token_type_embeddings",
                                          .vocab_size = config.count("vocab_size", kMostRows),
                                          .type_count = config.count("type_vocab_size", kMostRows),
                                          .pad_id = config.token("pad_token_id")},
                  .input_norm = "embeddings.LayerNorm",
                  .input_dropout = dropout,
                  .block_prefix = "encoder.layer.",
                  .blocks = std::vector(config.count("num_hidden_layers", kMostLayers), block)},
          .pooler = "pooler.dense",
          .heads = {{Head::Classification,
                     {.architecture = "ForSequenceClassification",
                      .input = HeadInput::Pooler,
                      .dropout = head_dropout,
                      .output = "classifier"}},
                    {Head::TokenClassification,
                     {.architecture = "ForTokenClassification",
                      .dropout = head_dropout,
                      .output = "classifier"}},
                    {Head::QuestionAnswering,
                     {.architecture = "ForQuestionAnswering", .output = "qa_outputs"}}},
          .other_architectures = {{"ForPreTraining", Head::None},
                                  {"ForNextSentencePrediction", Head::None},
                                  {"ForMultipleChoice", Head::None}},
          .ties_words = config["tie_word_embeddings"].boolean(true),
          .init_stddev = config["initializer_range"].number(0.02),
          .pad_id = config.token("pad_token_id"),
          .dropped = {"embeddings.position_ids", "embeddings.token_type_ids"}};
}

Spec bert_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 30522, "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12,
    "intermediate_size": 3072, "hidden_act": "gelu", "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1, "max_position_embeddings": 512, "type_vocab_size": 2,
    "layer_norm_eps": 1e-12, "pad_token_id": 0})");
  Spec spec = bert_like(config);
  spec.prefix = "bert.";
  spec.heads[Head::LanguageModel] = {.architecture = "ForMaskedLM",
                                     .dense = "cls.predictions.transform.dense",
                                     .activation = config.activation("hidden_act"),
                                     .norm = "cls.predictions.transform.LayerNorm",
                                     .output = "cls.predictions.decoder",
                                     .bias_alias = "cls.predictions.bias"};
  return spec;
}

}  // namespace wick::models
