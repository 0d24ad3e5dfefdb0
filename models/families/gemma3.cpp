// Gemma 3's text model: Llama, with a norm on both sides of each branch and on queries and keys,
// and with mostly local layers, which have a RoPE of their own.
#include <cmath>
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"
#include "models/families/rope_config.hpp"

namespace wick::models {

Spec gemma3_text_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 262208, "hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26,
    "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256, "rms_norm_eps": 1e-6,
    "hidden_activation": "gelu_pytorch_tanh", "max_position_embeddings": 131072, "pad_token_id": 0,
    "tie_word_embeddings": true, "query_pre_attn_scalar": 256, "sliding_window": 4096,
    "sliding_window_pattern": 6, "rope_theta": 1000000, "rope_local_base_freq": 10000})");
  // attn_logit_softcapping is left from Gemma 2, and has no effect in transformers.
  Spec spec = llama_like(config, "hidden_activation");
  StackSpec& stack = spec.stack;
  stack.causal = !config.flag("use_bidirectional_attention");
  stack.norm.kind = NormKind::OffsetRms;
  std::get<TokenInputSpec>(stack.input).scale = std::sqrt(stack.width);
  for (BlockSpec& block : stack.blocks) {
    block.attention.set_biases(config.flag("attention_bias"));
    block.attention.query_norm = "self_attn.q_norm";
    block.attention.key_norm = "self_attn.k_norm";
    block.attention.scale = 1 / std::sqrt(config.positive("query_pre_attn_scalar"));
    block.attention.residual.branch_norm = "post_attention_layernorm";
    block.feed_forward.residual = {.norm_before = "pre_feedforward_layernorm",
                                   .branch_norm = "post_feedforward_layernorm"};
  }
  const std::int64_t window = config.count("sliding_window", kMostRows);
  const std::int64_t period = config.count("sliding_window_pattern", kMostRows);
  read_windows(config, stack, stack.causal ? window : window / 2 + 1,
               [&](std::int64_t layer) { return (layer + 1) % period != 0; });
  read_rope_by_layer_type(config, stack, {"rope_theta"}, {"rope_local_base_freq", false});

  spec.bare_architecture = "TextModel";
  spec.heads.erase(Head::TokenClassification);
  spec.heads[Head::Classification].architecture = "TextForSequenceClassification";
  if (!config["final_logit_softcapping"].is_null())
    spec.heads[Head::LanguageModel].softcap = config.positive("final_logit_softcapping");
  return spec;
}

/// The larger Gemma 3 models also have a tower for pictures, which is kept but not run.
Spec gemma3_spec(const Json& json) {
  Spec spec = gemma3_text_spec(json["text_config"]);
  spec.prefix = "language_model.model.";
  spec.always_prefixed = true;
  spec.bare_architecture = "Model";
  spec.ties_words = json["tie_word_embeddings"].boolean(true);
  spec.heads = {{Head::LanguageModel,
                 {.architecture = "ForConditionalGeneration",
                  .output = "language_model.lm_head",
                  .bias = false}}};
  return spec;
}

}  // namespace wick::models
