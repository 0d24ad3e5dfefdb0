#pragma once

#include <wick/models/transformer.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace wick::models {

/// The fields have the names and defaults of transformers' `BertConfig`.
struct BertConfig {
  std::int64_t vocab_size = 30522;
  std::int64_t hidden_size = 768;
  std::int64_t num_hidden_layers = 12;
  std::int64_t num_attention_heads = 12;
  std::int64_t intermediate_size = 3072;
  Activation hidden_act = Activation::GELU;
  double hidden_dropout_prob = 0.1;
  double attention_probs_dropout_prob = 0.1;
  std::int64_t max_position_embeddings = 512;
  std::int64_t type_vocab_size = 2;
  double initializer_range = 0.02;
  double layer_norm_eps = 1e-12;
  std::optional<std::int64_t> pad_token_id = 0;
  bool add_pooling_layer = true;
};

/// Each tensor is [batch, tokens].
struct BertInputs {
  /// This is 0 or false at padding.
  OptionalTensor attention_mask = {};
  OptionalTensor token_type_ids = {};
  OptionalTensor position_ids = {};
};

struct BertOutput {
  /// [batch, tokens, hidden_size].
  Tensor last_hidden_state;
  /// [batch, hidden_size], or undefined if there is no pooling layer.
  Tensor pooler_output;
};

/// The encoder that transformers calls `BertModel`, with the same names for its parameters.
class WICK_API Bert : public nn::Module {
 public:
  /// Initializes the weights at random. Dropout goes on drawing from the same generator.
  explicit Bert(const BertConfig& config, const DrawOptions& options = {});
  /// Loads a model in eval mode. A task head in the checkpoint is not run, but is kept as buffers,
  /// and the encoder's names then start with "bert.", as they do in the file.
  [[nodiscard]] static Bert from_pretrained(std::string_view name,
                                            const PretrainedOptions& options = {});

  void members(nn::Members& member) override { member("", model_); }
  /// `input_ids` are [batch, tokens].
  [[nodiscard]] BertOutput forward(const Tensor& input_ids, const BertInputs& inputs = {}) const;
  /// Runs `forward` and then the forward hooks, which see the last hidden state.
  [[nodiscard]] BertOutput operator()(const Tensor& input_ids, const BertInputs& inputs = {}) const;

  [[nodiscard]] const BertConfig& config() const { return config_; }
  [[nodiscard]] Device device() const { return model_.device(); }
  void save_pretrained(const std::filesystem::path& folder) const {
    model_.save_pretrained(folder);
  }

  /// Takes a transformer of the family "bert".
  explicit Bert(Transformer model);

 private:
  Transformer model_;
  BertConfig config_;
};

}  // namespace wick::models
