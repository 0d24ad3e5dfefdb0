// Phi-3: Llama, with fused projections, LongRoPE, and perhaps a RoPE on only part of each head.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec phi3_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 32064, "hidden_size": 3072, "intermediate_size": 8192, "num_hidden_layers": 32,
    "num_attention_heads": 32, "hidden_act": "silu", "max_position_embeddings": 4096,
    "original_max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "pad_token_id": 32000})");
  config.require({"layer_types"}, "null");
  Spec spec = llama_like(config);
  add_rope(config, spec.stack, true);
  for (BlockSpec& block : spec.stack.blocks) {
    AttentionSpec& attention = block.attention;
    attention.query = attention.key = attention.value = "";
    attention.qkv = "self_attn.qkv_proj";
    attention.window = config.optional_count("sliding_window", kMostRows);
    block.feed_forward.gate = block.feed_forward.up = "";
    block.feed_forward.gate_up = "mlp.gate_up_proj";
    attention.residual.dropout = block.feed_forward.residual.dropout = config.rate("resid_pdrop");
  }
  return spec;
}

}  // namespace wick::models
