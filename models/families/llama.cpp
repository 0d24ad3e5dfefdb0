// Llama: a decoder with pre-norm RMSNorm, rotary position embeddings (RoPE), grouped-query
// attention (GQA) and a gated feed-forward network (SwiGLU by default).
#include "models/families/families.hpp"
#include "models/families/lineages.hpp"
#include "models/families/rope_config.hpp"

namespace wick::models {

std::map<Head, HeadSpec> decoder_heads(const Config& config) {
  const double dropout =
      config["classifier_dropout"].is_null() ? 0.1 : config.rate("classifier_dropout");
  return {
      {Head::LanguageModel, {.architecture = "ForCausalLM", .output = "lm_head", .bias = false}},
      {Head::Classification,
       {.architecture = "ForSequenceClassification",
        .input = HeadInput::LastToken,
        .output = "score",
        .bias = false}},
      {Head::TokenClassification,
       {.architecture = "ForTokenClassification", .dropout = dropout, .output = "score"}}};
}

Spec llama_like(const Config& config, std::string_view activation_key) {
  config.require({"attention_chunk_size"}, "null");
  const std::int64_t heads = config.count("num_attention_heads", kMostHeads);
  const std::optional<std::int64_t> head_dim = config.optional_count("head_dim", kMostHeads);
  const bool grouped = !config["num_key_value_heads"].is_null();
  BlockSpec block{
      .attention =
          AttentionSpec{
              .query = "self_attn.q_proj",
              .key = "self_attn.k_proj",
              .value = "self_attn.v_proj",
              .output = "self_attn.o_proj",
              .heads = heads,
              .kv_heads =
                  heads /
                  (grouped ? config.quotient("num_attention_heads", "num_key_value_heads") : 1),
              .head_dim =
                  head_dim ? *head_dim : config.quotient("hidden_size", "num_attention_heads"),
              .dropout = config.rate("attention_dropout"),
              .residual = ResidualSpec{.norm_before = "input_layernorm"}},
      .feed_forward =
          FeedForwardSpec{.gate = "mlp.gate_proj",
                          .up = "mlp.up_proj",
                          .down = "mlp.down_proj",
                          .width = config.count("intermediate_size", kMostFeatures),
                          .activation = config.activation(activation_key),
                          .bias = false,
                          .residual = ResidualSpec{.norm_before = "post_attention_layernorm"}},
      .norms_come_last = true};
  block.attention.set_biases(false);
  return {
      .prefix = "model.",
      .stack =
          StackSpec{.width = config.count("hidden_size", kMostFeatures),
                    .max_length = config.count("max_position_embeddings", kMostRows),
                    .causal = true,
                    .norm = {.kind = NormKind::Rms, .eps = config.rate("rms_norm_eps")},
                    .input = TokenInputSpec{.words = "embed_tokens",
                                            .vocab_size = config.count("vocab_size", kMostRows),
                                            .pad_id = config.token("pad_token_id")},
                    .block_prefix = "layers.",
                    .blocks = std::vector(config.count("num_hidden_layers", kMostLayers), block),
                    .final_norm = "norm"},
      .heads = decoder_heads(config),
      .default_head = Head::LanguageModel,
      .ties_words = config.flag("tie_word_embeddings"),
      .init_stddev = config["initializer_range"].number(0.02),
      .pad_id = config.token("pad_token_id"),
      .dropped = {"rotary_emb.inv_freq"}};
}

void add_rope(const Config& config, StackSpec& stack, bool partial) {
  stack.ropes = {read_rope(config, stack.blocks[0].attention.head_dim, partial)};
  stack.max_length = scaled_length(stack.ropes[0], stack.max_length);
  for (BlockSpec& block : stack.blocks) block.attention.rope = 0;
}

Spec llama_spec(const Json& json) {
  const Config config(json, R"({
    "vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32,
    "num_attention_heads": 32, "hidden_act": "silu", "max_position_embeddings": 2048,
    "rms_norm_eps": 1e-6})");
  config.require({"sliding_window"}, "null");
  Spec spec = llama_like(config);
  add_rope(config, spec.stack);
  read_windows(config, spec.stack, {}, [](std::int64_t /*layer*/) { return false; });
  for (BlockSpec& block : spec.stack.blocks) {
    block.attention.set_biases(config.flag("attention_bias"));
    block.feed_forward.bias = config.flag("mlp_bias");
  }
  return spec;
}

}  // namespace wick::models
