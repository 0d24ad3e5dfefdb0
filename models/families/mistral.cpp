// Mistral: Llama, with a sliding window in every layer.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"

namespace wick::models {

Spec mistral_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 8, "hidden_act": "silu",
    "max_position_embeddings": 131072, "rms_norm_eps": 1e-6, "sliding_window": 4096})");
  config.require({"layer_types"}, "null");
  Spec spec = llama_like(config);
  add_rope(config, spec.stack);
  for (BlockSpec& block : spec.stack.blocks)
    block.attention.window = config.optional_count("sliding_window", kMostRows);
  return spec;
}

}  // namespace wick::models
