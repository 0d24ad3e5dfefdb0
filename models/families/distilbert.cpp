// DistilBERT: BERT under other names, with no token types and no pooler.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec distilbert_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 30522, "max_position_embeddings": 512, "n_layers": 6, "n_heads": 12, "dim": 768,
    "hidden_dim": 3072, "dropout": 0.1, "attention_dropout": 0.1, "activation": "gelu",
    "qa_dropout": 0.1, "seq_classif_dropout": 0.2, "pad_token_id": 0})",
                      {{"dim", "hidden_size"},
                       {"n_heads", "num_attention_heads"},
                       {"n_layers", "num_hidden_layers"}});
  const double dropout = config.rate("dropout");
  const std::int64_t heads = config.count("n_heads", kMostHeads);
  const BlockSpec block{
      .attention = AttentionSpec{.query = "attention.q_lin",
                                 .key = "attention.k_lin",
                                 .value = "attention.v_lin",
                                 .output = "attention.out_lin",
                                 .heads = heads,
                                 .kv_heads = heads,
                                 .head_dim = config.quotient("dim", "n_heads"),
                                 .dropout = config.rate("attention_dropout"),
                                 .residual = ResidualSpec{.norm_after = "sa_layer_norm"}},
      .feed_forward = FeedForwardSpec{
          .up = "ffn.lin1",
          .down = "ffn.lin2",
          .width = config.count("hidden_dim", kMostFeatures),
          .activation = config.activation("activation"),
          .residual = ResidualSpec{.norm_after = "output_layer_norm", .dropout = dropout}}};
  return {.prefix = "distilbert.",
          .stack =
              StackSpec{.width = config.count("dim", kMostFeatures),
                        .max_length = config.count("max_position_embeddings", kMostRows),
                        .norm = {.eps = 1e-12},
                        .input = TokenInputSpec{.words = "embeddings.word_embeddings",
                                                .positions = "embeddings.position_embeddings",
                                                .vocab_size = config.count("vocab_size", kMostRows),
                                                .pad_id = config.token("pad_token_id")},
                        .input_norm = "embeddings.LayerNorm",
                        .input_dropout = dropout,
                        .block_prefix = "transformer.layer.",
                        .blocks = std::vector(config.count("n_layers", kMostLayers), block)},
          .heads = {{Head::LanguageModel,
                     {.architecture = "ForMaskedLM",
                      .dense = "vocab_transform",
                      .activation = config.activation("activation"),
                      .norm = "vocab_layer_norm",
                      .output = "vocab_projector"}},
                    {Head::Classification,
                     {.architecture = "ForSequenceClassification",
                      .input = HeadInput::FirstToken,
                      .dense = "pre_classifier",
                      .activation = Activation::ReLU,
                      .dropout = config.rate("seq_classif_dropout"),
                      .output = "classifier"}},
                    {Head::TokenClassification,
                     {.architecture = "ForTokenClassification",
                      .dropout = dropout,
                      .output = "classifier"}},
                    {Head::QuestionAnswering,
                     {.architecture = "ForQuestionAnswering",
                      .dropout = config.rate("qa_dropout"),
                      .output = "qa_outputs"}}},
          .other_architectures = {{"ForMultipleChoice", Head::None}},
          .ties_words = config["tie_word_embeddings"].boolean(true),
          .init_stddev = config["initializer_range"].number(0.02),
          .pad_id = config.token("pad_token_id"),
          .dropped = {"embeddings.position_ids"}};
}

}  // namespace wick::models
