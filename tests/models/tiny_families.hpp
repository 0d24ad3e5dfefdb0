// The config of a tiny model of each family.
#pragma once

#include <wick/models/transformer.hpp>

#include <map>
#include <string>

#include "support/testing.hpp"

namespace wick::models {

/// Of two keys with one name, the one in `more` counts. Windows are shorter than the tests' inputs.
inline std::string tiny_config(const std::string& family, const std::string& more = "") {
  const std::string sizes = R"("vocab_size": 12, "hidden_size": 16, "intermediate_size": 24,
    "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1, "pad_token_id": 1,
    "max_position_embeddings": 40, "initializer_range": 0.3, "eos_token_id": 3, "image_size": 8,
    "patch_size": 4)";
  const std::string both = R"("encoder_layers": 2, "decoder_layers": 2, "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24, "encoder_attention_heads": 2, "decoder_attention_heads": 2,
    "init_std": 0.3, "decoder_start_token_id": 2)";
  const std::map<std::string, std::string> own{
      {"distilbert", R"("hidden_dim": 24)"},
      {"modernbert",
       R"("local_attention": 4, "global_attn_every_n_layers": 2, "classifier_pooling": "mean")"},
      {"mistral", R"("sliding_window": 3)"},
      {"qwen2", R"("use_sliding_window": true, "sliding_window": 3, "max_window_layers": 1)"},
      {"qwen3", R"("head_dim": 6, "rope_scaling": {"rope_type": "yarn", "factor": 2})"},
      {"gemma3_text",
       R"("head_dim": 4, "sliding_window": 3, "sliding_window_pattern": 2, "final_logit_softcapping": 5)"},
      {"phi3", R"("partial_rotary_factor": 0.5, "sliding_window": 4)"},
      {"t5",
       R"("d_kv": 4, "d_ff": 24, "feed_forward_proj": "gated-gelu", "initializer_factor": 15)"},
      {"bart", both},
      {"whisper", both + R"(, "num_mel_bins": 4, "max_source_positions": 6)"},
      {"dinov2", R"("use_swiglu_ffn": true, "drop_path_rate": 0.1)"},
      {"clip", R"("projection_dim": 6, "text_config": {)" + sizes + R"(}, "vision_config": {)" +
                   sizes + '}'}};
  return R"({"model_type": ")" + family + "\", " + sizes +
         (own.contains(family) ? ", " + own.at(family) : "") + (more.empty() ? "" : ", " + more) +
         '}';
}

/// The model has random weights, and is in eval mode.
inline Transformer tiny_model(const std::string& family, HeadOptions head = {},
                              const std::string& more = "") {
  head.generator = Generator(1);
  Transformer model = Transformer::from_config(tiny_config(family, more), head);
  model.eval();
  return model;
}

}  // namespace wick::models
