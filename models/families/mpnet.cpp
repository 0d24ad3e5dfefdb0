// MPNet: RoBERTa, with T5's relative position bias and no token types.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec mpnet_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 30527, "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12,
    "intermediate_size": 3072, "hidden_act": "gelu", "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.1, "max_position_embeddings": 512, "type_vocab_size": 1,
    "layer_norm_eps": 1e-12, "pad_token_id": 1})");
  // transformers' code has these values built in, whatever the config says.
  config.require({"pad_token_id"}, "1");
  config.require({"relative_attention_num_buckets"}, "32");
  Spec spec = roberta_like(config);
  spec.prefix = "mpnet.";
  std::get<TokenInputSpec>(spec.stack.input).types = "";
  spec.stack.relative_bias = {.table = "encoder.relative_attention_bias"};
  for (BlockSpec& block : spec.stack.blocks) {
    block.attention.query = "attention.attn.q";
    block.attention.key = "attention.attn.k";
    block.attention.value = "attention.attn.v";
    block.attention.output = "attention.attn.o";
    block.attention.residual.norm_after = "attention.LayerNorm";
  }
  return spec;
}

}  // namespace wick::models
