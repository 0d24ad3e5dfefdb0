#pragma once

#include <wick/models/transformer.hpp>
#include <wick/vision/preprocessing.hpp>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace wick::models {

/// Turns pictures into vectors with DINOv2, ViT or CLIP. CLIP's are in the space of the vectors
/// that an `Embedder` gives for texts. Any number of threads may use one, while none trains it.
class WICK_API ImageEmbedder : public nn::Module {
 public:
  /// Loads a model with its preprocessing, in eval mode.
  [[nodiscard]] static ImageEmbedder from_pretrained(std::string_view name,
                                                     const PretrainedOptions& options = {});

  void members(nn::Members& member) override { member("", model_); }

  /// Maps uint8 pictures [C, H, W] of any sizes to [pictures, dimension], in float32 or wider, on
  /// the model's device. The vectors are not normalised.
  [[nodiscard]] Tensor embed(std::span<const Tensor> images) const;
  /// Like `embed`, for training: it records gradients, and applies dropout after `train()`.
  [[nodiscard]] Tensor forward(std::span<const Tensor> images) const;

  [[nodiscard]] std::int64_t dimension() const;
  [[nodiscard]] Transformer& model() { return model_; }
  [[nodiscard]] const Transformer& model() const { return model_; }
  void save_pretrained(const std::filesystem::path& folder) const {
    model_.save_pretrained(folder);
  }

 private:
  ImageEmbedder(Transformer model, vision::Preprocessing preprocessing);

  Transformer model_;
  vision::Preprocessing preprocessing_;
};

}  // namespace wick::models
