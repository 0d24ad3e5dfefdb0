// Qwen3: Llama, with an RMSNorm on each head's queries and keys.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec qwen3_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 22016, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 32, "head_dim": 128, "hidden_act": "silu",
    "max_position_embeddings": 32768, "rms_norm_eps": 1e-6, "sliding_window": 4096})");
  Spec spec = llama_like(config);
  add_rope(config, spec.stack);
  add_qwen_windows(config, spec.stack);
  for (BlockSpec& block : spec.stack.blocks) {
    block.attention.set_biases(config.flag("attention_bias"));
    block.attention.query_norm = "self_attn.q_norm";
    block.attention.key_norm = "self_attn.k_norm";
  }
  return spec;
}

}  // namespace wick::models
