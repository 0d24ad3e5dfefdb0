#pragma once

#include <wick/models/pretrained.hpp>
#include <wick/nn/convolution.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/ops/random.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace wick::models {

/// The defaults are ResNet-18's.
struct WICK_API ResNetConfig {
  /// By timm's and torchvision's name, such as "resnet50" or "resnext50_32x4d".
  [[nodiscard]] static ResNetConfig named(std::string_view architecture);

  /// The blocks in each stage.
  std::array<std::int64_t, 4> layers = {2, 2, 2, 2};
  /// Whether a block has three convolutions, or two.
  bool bottleneck = false;
  /// With 0 there is no head, and `forward` gives the features.
  std::int64_t num_classes = 1000;
  std::int64_t num_channels = 3;
  /// The first convolution's channels. Each stage after the first doubles them.
  std::int64_t width = 64;
  /// Of a bottleneck's middle convolution, as they are in the first stage when `width` is 64.
  std::int64_t groups = 1;
  std::int64_t width_per_group = 64;

  friend bool operator==(const ResNetConfig&, const ResNetConfig&) = default;
};

/// From pictures [N, C, H, W] to logits. Its parameters have timm's and torchvision's names.
class WICK_API ResNet : public nn::Layer {
 public:
  explicit ResNet(const ResNetConfig& config = {}, const DrawOptions& options = {});
  /// One of timm's or of transformers', in eval mode. `name` is as for `find_model`.
  [[nodiscard]] static ResNet from_pretrained(std::string_view name,
                                              const PretrainedOptions& options = {});

  [[nodiscard]] const ResNetConfig& config() const { return config_; }
  /// Puts a new head in the place of the old one. Make the optimizer afterwards.
  void reset_classifier(std::int64_t num_classes, const DrawOptions& options = {});

  void members(nn::Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;
  /// What the head sees: a vector for each picture.
  [[nodiscard]] Tensor features(const Tensor& x) const;

 private:
  ResNetConfig config_;
  nn::Conv2d conv1_;
  nn::BatchNorm2d bn1_;
  std::array<nn::Sequential, 4> stages_;
  std::optional<nn::Linear> fc_;
};

}  // namespace wick::models
