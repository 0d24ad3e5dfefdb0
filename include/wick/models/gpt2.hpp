#pragma once

#include <wick/models/causal_lm.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace wick::models {

/// The fields have the names and defaults of transformers' `GPT2Config`.
struct GPT2Config {
  std::int64_t vocab_size = 50257;
  std::int64_t n_positions = 1024;
  std::int64_t n_embd = 768;
  std::int64_t n_layer = 12;
  std::int64_t n_head = 12;
  /// The default is four times `n_embd`.
  std::optional<std::int64_t> n_inner = {};
  Activation activation_function = Activation::GELUTanh;
  double resid_pdrop = 0.1;
  double embd_pdrop = 0.1;
  double attn_pdrop = 0.1;
  double layer_norm_epsilon = 1e-5;
  double initializer_range = 0.02;
  bool scale_attn_weights = true;
  bool scale_attn_by_inverse_layer_idx = false;
  bool tie_word_embeddings = true;
};

/// The network that transformers calls `GPT2LMHeadModel`, with the same names for its parameters.
class WICK_API GPT2 : public TransformerLM {
 public:
  /// Initializes the weights at random. Dropout goes on drawing from the same generator.
  explicit GPT2(const GPT2Config& config, const DrawOptions& options = {});
  /// Loads a model in eval mode.
  [[nodiscard]] static GPT2 from_pretrained(std::string_view name,
                                            const PretrainedOptions& options = {});
  /// Takes a transformer of the family "gpt2".
  explicit GPT2(Transformer model);

  [[nodiscard]] const GPT2Config& config() const { return config_; }

 private:
  GPT2Config config_;
};

}  // namespace wick::models
