#pragma once

#include <wick/models/causal_lm.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace wick::models {

enum class RopeType : std::uint8_t { Default = 0, Linear = 1, Llama3 = 2 };

/// The settings of rotary position embeddings (RoPE), and of their scaling to longer contexts.
struct RopeParameters {
  RopeType rope_type = RopeType::Default;
  double rope_theta = 10000;
  /// `Linear` divides every frequency by this, and `Llama3` the low ones.
  double factor = 1;
  /// `Llama3` scaling uses these three to decide which frequencies are low.
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  std::int64_t original_max_position_embeddings = 8192;
};

/// The fields have the names and defaults of transformers' `LlamaConfig`.
struct LlamaConfig {
  std::int64_t vocab_size = 32000;
  std::int64_t hidden_size = 4096;
  std::int64_t intermediate_size = 11008;
  std::int64_t num_hidden_layers = 32;
  std::int64_t num_attention_heads = 32;
  /// The default is `num_attention_heads`. Fewer KV heads give grouped-query attention (GQA).
  std::optional<std::int64_t> num_key_value_heads = {};
  Activation hidden_act = Activation::SiLU;
  std::int64_t max_position_embeddings = 2048;
  double initializer_range = 0.02;
  double rms_norm_eps = 1e-6;
  std::optional<std::int64_t> pad_token_id = {};
  bool tie_word_embeddings = false;
  RopeParameters rope_parameters = {};
  bool attention_bias = false;
  double attention_dropout = 0;
  bool mlp_bias = false;
  /// The default is `hidden_size / num_attention_heads`.
  std::optional<std::int64_t> head_dim = {};
};

/// The network that transformers calls `LlamaForCausalLM`, with the same names for its parameters.
class WICK_API Llama : public TransformerLM {
 public:
  /// Initializes the weights at random. Dropout goes on drawing from the same generator.
  explicit Llama(const LlamaConfig& config, const DrawOptions& options = {});
  /// Loads a model in eval mode.
  [[nodiscard]] static Llama from_pretrained(std::string_view name,
                                             const PretrainedOptions& options = {});
  /// Takes a transformer of the family "llama".
  explicit Llama(Transformer model);

  [[nodiscard]] const LlamaConfig& config() const { return config_; }

 private:
  LlamaConfig config_;
};

}  // namespace wick::models
