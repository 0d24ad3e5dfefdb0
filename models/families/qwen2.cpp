// Qwen2 and Qwen2.5: Llama, with biases on the queries, keys and values.
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"
#include "models/families/rope_config.hpp"

namespace wick::models {

void add_qwen_windows(const Config& config, StackSpec& stack) {
  std::optional<std::int64_t> window;
  if (config.flag("use_sliding_window"))
    window = config.optional_count("sliding_window", kMostRows);
  const std::int64_t first = config["max_window_layers"].integer(28);
  read_windows(config, stack, window, [&](std::int64_t layer) { return layer >= first; });
}

Spec qwen2_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 22016, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 32, "hidden_act": "silu",
    "max_position_embeddings": 32768, "rms_norm_eps": 1e-6, "sliding_window": 4096})");
  Spec spec = llama_like(config);
  add_rope(config, spec.stack);
  add_qwen_windows(config, spec.stack);
  for (BlockSpec& block : spec.stack.blocks) {
    block.attention.set_biases(true);
    block.attention.output_bias = false;
  }
  return spec;
}

}  // namespace wick::models
