#pragma once

#include <wick/models/transformer.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/random.hpp>

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace wick::models {

/// The fields have transformers' names, and the defaults of ViT-B/16.
struct ViTConfig {
  std::int64_t hidden_size = 768;
  std::int64_t num_hidden_layers = 12;
  std::int64_t num_attention_heads = 12;
  std::int64_t intermediate_size = 3072;
  Activation hidden_act = Activation::GELU;
  double hidden_dropout_prob = 0;
  double attention_probs_dropout_prob = 0;
  double layer_norm_eps = 1e-12;
  std::int64_t image_size = 224;
  std::int64_t patch_size = 16;
  std::int64_t num_channels = 3;
  bool qkv_bias = true;
  /// With 0 there is no head, and `forward` gives the features.
  std::int64_t num_classes = 1000;

  friend bool operator==(const ViTConfig&, const ViTConfig&) = default;
};

/// The vision transformer, which maps pictures [N, C, H, W] to logits. Its parameters have the
/// names that they have in transformers' files.
class WICK_API ViT : public nn::Layer {
 public:
  /// Initializes the weights at random. Dropout goes on drawing from the same generator.
  explicit ViT(const ViTConfig& config = {}, const DrawOptions& options = {});
  /// Loads a checkpoint of transformers, in eval mode. `name` is as for `find_model`. The pooler of
  /// a checkpoint with no classifier is not run, but is kept as buffers.
  [[nodiscard]] static ViT from_pretrained(std::string_view name,
                                           const PretrainedOptions& options = {});

  [[nodiscard]] const ViTConfig& config() const { return config_; }
  /// Replaces the classification head, or the pooler, with a new head. Make the optimizer
  /// afterwards.
  void reset_classifier(std::int64_t num_classes, const DrawOptions& options = {});

  void members(nn::Members& member) override { member("", model_); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override;
  /// The features that the head takes: the final state of each picture's class token.
  [[nodiscard]] Tensor features(const Tensor& x) const;
  void save_pretrained(const std::filesystem::path& folder) const {
    model_.save_pretrained(folder);
  }

 private:
  explicit ViT(Transformer model);

  Transformer model_;
  ViTConfig config_;
};

}  // namespace wick::models
