// RoBERTa and XLM-RoBERTa: BERT, with positions that start after the padding token's id.
#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec roberta_like(const Config& config) {
  Spec spec = bert_like(config);
  auto& tokens = std::get<TokenInputSpec>(spec.stack.input);
  tokens.positions_skip_padding = true;
  tokens.first_position = tokens.pad_id.value_or(-1) + 1;
  spec.stack.max_length -= tokens.first_position;
  if (tokens.first_position < 1 || spec.stack.max_length < 1) {
    fail(ErrorKind::Value,
         "the config's pad_token_id must be from 0 to its max_position_embeddings less 2");
  }
  spec.heads[Head::LanguageModel] = {.architecture = "ForMaskedLM",
                                     .dense = "lm_head.dense",
                                     .activation = Activation::GELU,
                                     .norm = "lm_head.layer_norm",
                                     .output = "lm_head.decoder",
                                     .bias_alias = "lm_head.bias"};
  HeadSpec& classifier = spec.heads[Head::Classification];
  classifier.input = HeadInput::FirstToken;
  classifier.input_dropout = classifier.dropout;
  classifier.dense = "classifier.dense";
  classifier.activation = Activation::Tanh;
  classifier.output = "classifier.out_proj";
  return spec;
}

Spec roberta_spec(const Json& json) {
  // XLM-RoBERTa's default vocab_size differs, but no file leaves that key out.
  Spec spec = roberta_like(Config(json, R"({
    "vocab_size": 50265, "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12,
    "intermediate_size": 3072, "hidden_act": "gelu", "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1, "max_position_embeddings": 512, "type_vocab_size": 2,
    "layer_norm_eps": 1e-12, "pad_token_id": 1})"));
  spec.prefix = "roberta.";
  return spec;
}

}  // namespace wick::models
